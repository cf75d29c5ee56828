# Inside each training part, searches the learner's own `_space_`, then refits.
defaults:
  - /splitter: kfold # change it by selection.splitter=holdout; it follows splitter=time and splitter=column
  - _self_

method: tuned
budget: 24 # the most settings to try in each training part
search: tpe # which learns from earlier trials; or random, halving
space: {} # other ranges, as in 'selection.space.classifier.C=tag(log,interval(0.1,10))'
metric: null # null: the metric that ranks the jobs
choose: best # or one_se: the simplest within a standard error of the best
