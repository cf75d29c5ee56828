# The least risk under the costs.
rule: bayes
priors: train # equal, or a value for each class
