# Noisy circles, crosses and squares, as images of 16 × 16.
source: synthetic
name: shapes
rows: 300
seed: 0
