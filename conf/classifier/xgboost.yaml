# XGBoost's gradient boosting. It needs the extra "boosters".
_target_: xgboost.XGBClassifier
n_estimators: 100 # rounds
learning_rate: 0.1
max_depth: 6
min_child_weight: 1.0
subsample: 1.0 # of the rows, in each round
colsample_bytree: 1.0
reg_lambda: 1.0
