# A Gaussian mixture, fitted by EM.
_target_: prexp.learners.clusterers.mixture
clusters: 3
covariance_type: full # or diag, tied, spherical
n_init: 3 # starts, of which the best is kept
_space_:
  clusters: {low: 2, high: 12}
