# k nearest neighbours.
_target_: prexp.learners.KNN
k: 5
distance: euclidean # manhattan, mahalanobis, cosine; edit, dtw, tree_edit, graph_edit
weights: uniform # or distance: each vote is divided by its distance
ties: share # rows tied for the last places share their votes; first: the earliest training rows take them
_space_:
  k: {low: 1, high: 50, log: true}
  weights: [uniform, distance]
