# Least squares with a penalty on absolute weights.
_target_: sklearn.linear_model.Lasso
alpha: 0.01
max_iter: 10000
_space_:
  alpha: {low: 0.0001, high: 1000.0, log: true}
