# Rejects where the two best scores are close.
rule: margin
gap: 0.2
priors: train # equal, or a value for each class
