# @package _global_
# Graphs: Weisfeiler-Lehman counts against edit distance.
defaults:
  - override /dataset: graphs
  - override /classifier: knn

dataset:
  rows: 20

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier.distance: cosine,graph_edit
