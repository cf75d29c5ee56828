# k nearest neighbours.
_target_: prexp.learners.KNN
k: 5
distance: euclidean # manhattan, mahalanobis, cosine; edit, dtw, tree_edit, graph_edit
weights: uniform # or distance: each vote is divided by its distance
