# The smallest residual from each class's principal subspace.
_target_: prexp.learners.Subspace
dimensions: null # null: half of the data's, and at most 10
centre: true # false: the subspaces pass through the origin
_space_:
  dimensions: {low: 1, high: 40, log: true}
