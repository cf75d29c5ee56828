# Gaussian classes named 0, 1, ..., whose Bayes error is known: here 0.159.
source: gaussians
name: gaussians
means: [[0, 0], [2, 0]]
covariances: null  # the identity; or one matrix, or one for each class
priors: null       # equal
rows: 2000
seed: 0
