# @package _global_
# Training error, test error and Vapnik's bound as the training part grows.
defaults:
  - override /dataset: gaussians
  - override /classifier: lda
  - override /splitter: subsample
  - override /metric: generalisation

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      splitter.train_share: 0.01,0.03,0.1,0.3,1.0
