# One decision tree.
_target_: sklearn.tree.DecisionTreeClassifier
criterion: gini # or entropy
max_depth: null
min_samples_leaf: 1
_space_:
  max_depth: {low: 2, high: 30, log: true}
  min_samples_leaf: {low: 1, high: 50, log: true}
  criterion: [gini, entropy]
