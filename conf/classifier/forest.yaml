# A random forest.
_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 100
max_depth: null
min_samples_leaf: 1
max_features: sqrt
