# Leaves out one row at a time, or one group.
method: loo
train_share: 1.0 # of each training part to use; sweep it for a learning curve
