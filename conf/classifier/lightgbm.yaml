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
