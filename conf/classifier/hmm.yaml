# A hidden Markov model for each class of sequences.
_target_: prexp.learners.HMM
states: 5
covariance: diag # or full, tied, spherical
iterations: 20
_space_:
  states: {low: 2, high: 8}
