# @package _global_
# Images as pixels and as HOG.
defaults:
  - override /dataset: shapes
  - override /classifier: svm

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      preprocess: none,hog
