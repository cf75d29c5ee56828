# @package _global_
# Which classifier loses least money in later months, if a check costs 5 and a missed fraud its amount?
defaults:
  - override /dataset: payments
  - override /splitter: time

dataset:
  subgroups: [channel]
splitter:
  gap: 14 # days until a fraud is known
cost:
  labels: [genuine, fraud]
  matrix: [[0, 5], [amount, 5]]
metric:
  importance: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: logistic,naive_bayes,boosting
