# Isotonic regression, fitted on inner folds.
method: isotonic
folds: 5
