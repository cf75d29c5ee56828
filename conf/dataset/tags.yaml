# 6 numbers and 4 overlapping labels, for multi-label classification.
source: synthetic
name: tags
rows: 400
seed: 0
