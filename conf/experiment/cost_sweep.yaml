# @package _global_
# What changes as missing a tumour gets dearer?
defaults:
  - override /dataset: breast_cancer
  - override /classifier: logistic

cost:
  labels: [benign, malignant]

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      cost.matrix: "[[0,1],[1,0]],[[0,1],[5,0]],[[0,1],[10,0]],[[0,1],[50,0]]"
