# XGBoost's gradient boosting. It needs the extra "boosters".
_target_: xgboost.XGBClassifier
n_estimators: 100 # rounds
learning_rate: 0.1
max_depth: 6
min_child_weight: 1.0
subsample: 0.8 # of the rows, in each round; the library has 1
colsample_bytree: 1.0
colsample_bynode: 0.3 # of the columns, for each split; the library has 1, which overfits wide tables
reg_lambda: 1.0
_space_:
  n_estimators: {low: 20, high: 300, log: true}
  learning_rate: {low: 0.02, high: 0.3, log: true}
  max_depth: {low: 2, high: 8}
  min_child_weight: {low: 0.1, high: 10.0, log: true}
  colsample_bynode: {low: 0.1, high: 1.0}
