# @package _global_
# Sentences as TF-IDF weights.
defaults:
  - override /dataset: sentences
  - override /preprocess: tfidf

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: knn,logistic,svm
