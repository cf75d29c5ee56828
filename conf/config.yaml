defaults:
  - hydra/prexp
  - _self_
  - dataset: iris
  - splitter: kfold
  - preprocess: standard
  - classifier: knn
  - regressor: null
  - clusterer: null
  - supervision: supervised
  - cost: matrix
  - decision: bayes
  - calibration: auto
  - context: none
  - selection: none
  - metric: standard
  - tracking: mlflow
  - experiment: null
  - override hydra/launcher: prexp
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0 # of the splits, and of whatever is fitted on them
row_order: content # in which learners get their rows; file: as the file has them
solvers: shared # SVMs, ridge and lasso start from a matrix that a sweep shares; own: just as in scikit-learn
resume: false # skip the jobs that are already finished
cache: true # keep scores and costly features in outputs/cache, and reuse them
workers: null # processes; null: one for each core that this process may use
timeout: null # seconds after which a fit is given up; null: never
memory_limit: 8 # GiB; a job that will plainly need more is refused
disk_limit: 32 # GiB, for all that a sweep writes
cache_limit: 2 # GiB; past it, what was used longest ago is removed from the cache
