# @package _global_
# Multi-label: a classifier for each tag.
defaults:
  - override /dataset: tags

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: knn,logistic,lda
