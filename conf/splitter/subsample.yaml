# Repeated random holdout.
method: subsample
test_size: 0.3 # a share, or a number of rows
repeats: 10
stratify: true
train_share: 1.0 # of each training part to use; sweep it for a learning curve
