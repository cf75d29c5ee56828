# @package _global_
# How many neighbours suit handwritten digits?
defaults:
  - override /dataset: digits
  - override /classifier: knn

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier.k: 1,3,5,8,10,12,15,20,50,100
