# AdaBoost on small trees.
_target_: sklearn.ensemble.AdaBoostClassifier
n_estimators: 50
learning_rate: 1.0
estimator:
  _target_: sklearn.tree.DecisionTreeClassifier
  max_depth: 3 # 1: stumps, which are too weak for many classes
_space_:
  n_estimators: {low: 20, high: 300, log: true}
  learning_rate: {low: 0.05, high: 1.5, log: true}
  estimator.max_depth: {low: 1, high: 5}
