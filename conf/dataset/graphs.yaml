# Chains, rings and stars of 4 or 5 nodes, some with an edge changed, for classifier.distance=graph_edit.
source: synthetic
name: graphs
rows: 36
seed: 0
