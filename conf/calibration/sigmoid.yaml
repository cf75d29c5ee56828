# Platt's sigmoid, fitted on inner folds.
method: sigmoid
folds: 5
