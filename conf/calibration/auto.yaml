# Makes the posteriors true where costs, priors or rejection use them.
method: auto
folds: 5 # inner ones; with many rows, only some are used
