# Mutated copies of 3 DNA motifs, for classifier.distance=edit.
source: synthetic
name: strings
rows: 150
seed: 0
