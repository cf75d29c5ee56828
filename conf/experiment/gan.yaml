# @package _global_
# What a GAN learns from unlabelled digits, beside a perceptron that has only the labelled ones.
defaults:
  - override /dataset: digits
  - override /splitter: holdout
  - override /classifier: mlp
  - override /supervision: gan

supervision:
  steps: 1500

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      supervision.hidden: 0.9,0.96
