# Pen strokes of unequal length in 2 channels, for classifier.distance=dtw or classifier=hmm.
source: synthetic
name: sequences
rows: 120
seed: 0
