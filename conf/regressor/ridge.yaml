# Least squares with a penalty on squared weights.
_target_: sklearn.linear_model.Ridge
alpha: 1.0
