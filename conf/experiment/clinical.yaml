# @package _global_
# Does a test that finds 90% of the ill hold at a clinic that it has not seen, and for everyone?
defaults:
  - override /dataset: patients
  - override /splitter: column
  - override /decision: target

splitter:
  column: site
decision:
  metric: recall
  value: 0.9
metric:
  positive: ill
  unit: group
  importance: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: logistic,lda,forest
