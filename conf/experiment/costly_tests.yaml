# @package _global_
# Which tests are worth ordering, and for whom, as a wrong diagnosis gets dearer?
defaults:
  - override /dataset: patients

cost:
  labels: [healthy, ill]
  features: {pulse: 1, blood_pressure: 2, glucose: 8, marker: 30}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: sequential,logistic
      cost.matrix: "[[0,150],[150,0]],[[0,300],[300,0]],[[0,600],[600,0]],[[0,2000],[2000,0]]"
