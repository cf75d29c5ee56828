# Gaussians between LDA and QDA.
_target_: prexp.learners.RDA
blend: 0.5 # the share of each class's own covariance: 0 is LDA, 1 is QDA
shrinkage: 0.0 # towards a multiple of the identity, from 0 to 1
rows_per_dimension: 4 # a covariance from fewer rows is regularised; 0: only a singular one
variance_floor: 0.08 # the least variance of a column of few values, in squared steps
_space_:
  blend: {low: 0.0, high: 1.0}
  shrinkage: {low: 0.001, high: 1.0, log: true}
