# @package _global_
# The pixels of a scene, of which a tenth are labelled for training. At strength 0, each is decided alone.
defaults:
  - override /dataset: field
  - override /splitter: holdout
  - override /classifier: logistic
  - override /context: mrf

splitter:
  test_size: 0.9

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      context.strength: 0,0.25,0.5,1,2
