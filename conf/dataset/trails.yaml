# The profiles of walks, as strings of steps up, down and flat, for classifier=grammar.
source: synthetic
name: trails
rows: 300
seed: 0
