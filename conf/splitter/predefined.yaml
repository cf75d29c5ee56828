# Trains on dataset.path, and tests on dataset.test_path.
method: predefined
train_share: 1.0 # of each training part to use; sweep it for a learning curve
