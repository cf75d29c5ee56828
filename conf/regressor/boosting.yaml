# Histogram gradient boosting.
_target_: sklearn.ensemble.HistGradientBoostingRegressor
max_iter: 100 # rounds
learning_rate: 0.1
max_leaf_nodes: 31
max_depth: null
min_samples_leaf: 20
l2_regularization: 0.0
early_stopping: false # its own validation split would ignore dataset.group
_space_:
  max_iter: {low: 20, high: 300, log: true}
  learning_rate: {low: 0.02, high: 0.3, log: true}
  max_leaf_nodes: {low: 4, high: 64, log: true}
  min_samples_leaf: {low: 5, high: 50, log: true}
