# The highest posterior, still charged under the costs.
rule: map
priors: train # equal, or a value for each class
