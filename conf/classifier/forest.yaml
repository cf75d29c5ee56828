# A random forest.
_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 100
max_depth: null
min_samples_leaf: 1
max_features: sqrt
_space_:
  min_samples_leaf: [1, 3, 10]
  max_features: [sqrt, 0.3, 0.6]
