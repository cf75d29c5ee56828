# LightGBM's gradient boosting. It needs the extra "boosters".
_target_: lightgbm.LGBMClassifier
n_estimators: 100 # rounds
learning_rate: 0.1
num_leaves: 31
min_child_samples: 20
colsample_bytree: 1.0
reg_lambda: 0.0
verbose: -1
force_col_wise: true # else it times two methods, whose sums differ, and takes the quicker
_space_:
  n_estimators: {low: 20, high: 300, log: true}
  learning_rate: {low: 0.02, high: 0.3, log: true}
  num_leaves: {low: 4, high: 64, log: true}
  min_child_samples: {low: 5, high: 50, log: true}
  colsample_bytree: {low: 0.3, high: 1.0}
