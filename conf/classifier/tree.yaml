# One decision tree.
_target_: sklearn.tree.DecisionTreeClassifier
criterion: gini # or entropy
max_depth: null
min_samples_leaf: 1
