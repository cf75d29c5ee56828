# Agglomerative clustering.
_target_: prexp.learners.clusterers.agglomerative
clusters: 3
linkage: ward # or average, complete, single
_space_:
  clusters: {low: 2, high: 12}
