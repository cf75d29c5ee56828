# Trains on rows drawn with replacement, and tests on those never drawn.
method: bootstrap
repeats: 25
stratify: true
train_share: 1.0 # of each training part to use; sweep it for a learning curve
