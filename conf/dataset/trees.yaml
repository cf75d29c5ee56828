# Deep and wide trees in bracket notation, for classifier.distance=tree_edit.
source: synthetic
name: trees
rows: 80
seed: 0
