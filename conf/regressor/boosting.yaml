# Histogram gradient boosting.
_target_: sklearn.ensemble.HistGradientBoostingRegressor
max_iter: 100 # rounds
learning_rate: 0.1
max_leaf_nodes: 31
max_depth: null
min_samples_leaf: 20
l2_regularization: 0.0
early_stopping: false # its own validation split would ignore dataset.group
