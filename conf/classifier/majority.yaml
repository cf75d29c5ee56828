# The baseline: every row's posteriors are the training part's class shares.
_target_: sklearn.dummy.DummyClassifier
strategy: prior
_space_: {}
