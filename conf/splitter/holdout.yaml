# One training part and one test part.
method: holdout
test_size: 0.3 # a share, or a number of rows
shuffle: true # false: the last rows are the test
stratify: true
train_share: 1.0 # of each training part to use; sweep it for a learning curve
