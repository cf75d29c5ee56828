# Logistic regression.
_target_: sklearn.linear_model.LogisticRegression
C: 1.0 # the inverse of the penalty
max_iter: 1000
_space_:
  C: {low: 0.001, high: 100.0, log: true}
