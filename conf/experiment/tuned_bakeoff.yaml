# @package _global_
# Which classifier is best, once each is tuned inside every training part?
defaults:
  - override /dataset: breast_cancer
  - override /selection: tuned

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: knn,rda,logistic,svm,tree
