# @package _global_
# Strings by edit distance.
defaults:
  - override /dataset: strings
  - override /classifier: knn

classifier:
  distance: edit

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier.k: 1,3,5
