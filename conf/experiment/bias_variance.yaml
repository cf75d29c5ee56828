# @package _global_
# Bias and variance of k-NN regression, by refitting on bootstrap samples.
defaults:
  - override /dataset: sine
  - override /regressor: knn
  - override /splitter: bootstrap
  - override /metric: generalisation

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      regressor.k: 1,2,5,10,20,50
