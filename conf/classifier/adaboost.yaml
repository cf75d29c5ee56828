# AdaBoost on small trees.
_target_: sklearn.ensemble.AdaBoostClassifier
n_estimators: 50
learning_rate: 1.0
estimator:
  _target_: sklearn.tree.DecisionTreeClassifier
  max_depth: 3 # 1: stumps, which are too weak for many classes
