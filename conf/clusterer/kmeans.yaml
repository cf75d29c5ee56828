# k-means.
_target_: prexp.learners.clusterers.kmeans
clusters: 3
n_init: 10 # starts, of which the best is kept
_space_:
  clusters: {low: 2, high: 12}
