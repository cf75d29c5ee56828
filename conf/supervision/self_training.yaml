# The classifier labels the unlabelled rows that it is sure of, and is refitted.
method: self_training
hidden: 0.0 # the share of training labels to hide
threshold: 0.75 # the posterior above which it is sure
