# Columns that are independent within each class.
_target_: prexp.learners.NaiveBayes
density: gaussian # or gamma, bernoulli (is the value above 0?)
smoothing: 1.0 # added to bernoulli's counts
variance_floor: 0.08 # the least variance of a column of few values, in squared steps
pooled_rows: 1.0 # a variance is at least what so many rows with the pooled variance would add
_space_:
  smoothing: {low: 0.01, high: 10.0, log: true, when: {density: bernoulli}}
  pooled_rows: {low: 0.1, high: 1000.0, log: true, when: {density: gaussian}}
