# @package _global_
# Trees by tree edit distance.
defaults:
  - override /dataset: trees
  - override /classifier: knn

dataset:
  rows: 60
classifier:
  distance: tree_edit

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier.k: 1,3,5
