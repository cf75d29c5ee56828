# A Gaussian mixture for each class, fitted by EM.
_target_: prexp.learners.GMM
components: 2
covariance: full # or diag, tied, spherical
regularisation: 0.01 # added to each variance, as a share of the column's own
variance_floor: 0.08 # the least variance of a column of few values, in squared steps
_space_:
  components: {low: 1, high: 6}
  covariance: [full, diag, tied]
  regularisation: {low: 0.001, high: 1.0, log: true}
