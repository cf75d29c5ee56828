# One period of a sine with noise of deviation 0.3: one input, for regression.
source: synthetic
name: sine
rows: 60
seed: 0
