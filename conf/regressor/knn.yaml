# The mean target of the k nearest neighbours.
_target_: prexp.learners.KNNRegressor
k: 5
distance: euclidean # as for classifier=knn
weights: uniform # or distance
ties: share # or first
_space_:
  k: {low: 1, high: 50, log: true}
  weights: [uniform, distance]
