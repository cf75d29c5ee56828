# @package _global_
# How many rows must be rejected to avoid how many errors?
defaults:
  - override /dataset: gaussians
  - override /classifier: qda

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      cost.reject: 0.05,0.1,0.2,0.3,0.4,0.5
