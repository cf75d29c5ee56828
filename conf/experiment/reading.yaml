# @package _global_
# Number plates: cut into characters, classified, and corrected by the plates seen in training.
defaults:
  - override /dataset: plates
  - override /classifier: logistic

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      context: none,lexicon
