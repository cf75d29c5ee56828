# @package _global_
# Regression: a polynomial's degree against its penalty, in training and test RMSE.
defaults:
  - override /dataset: sine
  - override /regressor: ridge
  - override /preprocess: polynomial
  - override /metric: generalisation

dataset:
  rows: 30
splitter:
  repeats: 4

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      preprocess.degree: 1,2,3,5,7,9,12
      regressor.alpha: 0.000001,1.0
