# Least squares; of many solutions, the shortest.
_target_: sklearn.linear_model.LinearRegression
_space_: {}
