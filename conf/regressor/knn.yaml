# The mean target of the k nearest neighbours.
_target_: prexp.learners.KNNRegressor
k: 5
distance: euclidean # as for classifier=knn
weights: uniform # or distance
ties: share # or first
