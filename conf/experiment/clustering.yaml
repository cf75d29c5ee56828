# @package _global_
# How many clusters does the wine data have?
defaults:
  - override /dataset: wine
  - override /clusterer: kmeans
  - override /splitter: whole

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      clusterer.clusters: 2,3,4,5,6
