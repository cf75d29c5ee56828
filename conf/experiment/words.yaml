# @package _global_
# Noisy letters, read alone and in the context of their word.
defaults:
  - override /dataset: words
  - override /classifier: lda

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      context: none,markov,lexicon
