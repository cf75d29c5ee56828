# A generated scene of plots of land, with a row for each pixel.
source: synthetic
name: field
rows: 4096
seed: 0
position: [row, column]
