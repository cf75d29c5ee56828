# Inside each training part, chooses among the grid's values, then refits.
defaults:
  - /splitter: kfold # change it by selection.splitter=holdout; it follows splitter=time and splitter=column
  - _self_

method: nested
grid: {} # as in '+selection.grid.classifier.k=[1,3,5]'
metric: null # null: the metric that ranks the jobs
choose: best # or one_se: the simplest within a standard error of the best
