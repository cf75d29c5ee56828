# @package _global_
# An honest error for k-NN, with k chosen inside each training part.
defaults:
  - override /dataset: digits
  - override /classifier: knn
  - override /selection: nested

selection:
  grid:
    classifier.k: [1, 3, 5, 8, 10, 12, 15, 20, 50, 100]
