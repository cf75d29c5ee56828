# @package _global_
# Sentences as TF-IDF weights and as a pretrained model's vectors, with few rows to learn from and with many.
defaults:
  - override /dataset: sentences
  - override /classifier: logistic

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      preprocess: tfidf,embed
      splitter.train_share: 0.05,0.2,1.0
