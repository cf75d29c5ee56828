# @package _global_
# Which classifier is best, and is the difference real?
defaults:
  - override /dataset: breast_cancer

splitter:
  repeats: 2

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: knn,lda,qda,naive_bayes,logistic,svm,forest,boosting
