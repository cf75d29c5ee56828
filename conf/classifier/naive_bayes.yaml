# Columns that are independent within each class.
_target_: prexp.learners.NaiveBayes
density: gaussian # or gamma, bernoulli (is the value above 0?)
smoothing: 1.0 # added to bernoulli's counts
