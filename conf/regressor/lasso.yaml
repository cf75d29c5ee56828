# Least squares with a penalty on absolute weights.
_target_: sklearn.linear_model.Lasso
alpha: 0.01
max_iter: 10000
