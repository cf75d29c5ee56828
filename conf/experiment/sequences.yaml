# @package _global_
# Sequences: dynamic time warping against hidden Markov models.
defaults:
  - override /dataset: sequences

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: knn,hmm
      classifier.distance: dtw
