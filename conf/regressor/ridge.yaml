# Least squares with a penalty on squared weights.
_target_: sklearn.linear_model.Ridge
alpha: 1.0
_space_:
  alpha: {low: 0.001, high: 100000.0, log: true}
