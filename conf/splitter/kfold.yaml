# Each row is tested once in each repeat.
method: kfold
folds: 5
repeats: 1
shuffle: true
stratify: true
train_share: 1.0 # of each training part to use; sweep it for a learning curve
