# A Gaussian for each class.
_target_: prexp.learners.QDA
shrinkage: 0.0 # towards a multiple of the identity, from 0 to 1
rows_per_dimension: 4 # a covariance from fewer rows is regularised; 0: only a singular one
variance_floor: 0.08 # the least variance of a column of few values, in squared steps
_space_:
  shrinkage: {low: 0.001, high: 1.0, log: true}
