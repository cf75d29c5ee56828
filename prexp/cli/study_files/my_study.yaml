# @package _global_
# A whole study in one file. Run it with: prexp experiment=my_study
defaults:
  - override /dataset: wine # change this to my_data, once conf/dataset/my_data.yaml names your file
  - override /splitter: kfold # `prexp --help` lists the options of every group

splitter:
  folds: 5
  repeats: 2

cost:
  labels: null # your classes, as in [healthy, ill]
  matrix: null # the truth is in rows: with [[0, 1], [5, 0]], taking ill for healthy costs 5
  reject: null # the cost of not deciding, as in 0.3

hydra:
  mode: MULTIRUN
  sweeper:
    params: # every combination is a job
      classifier: knn,lda,logistic,my_classifier
      classifier.k: 1,5,15 # only knn has a k, so the others run once
