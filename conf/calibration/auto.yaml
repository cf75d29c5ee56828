# Sigmoid, only where the rule needs posteriors that the classifier lacks.
method: auto
folds: 5
