# The least risk under the costs. Where every error costs 1, the classifier's own predict.
rule: bayes
priors: train # equal, or a value for each class
