# @package _global_
# What unlabelled digits add, as more labels are hidden.
defaults:
  - override /dataset: digits
  - override /preprocess: none
  - override /supervision: label_spreading

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      supervision.hidden: 0.5,0.8,0.9,0.95
