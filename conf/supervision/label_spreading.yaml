# Labels spread along the graph of nearest neighbours. The classifier is only the baseline.
method: label_spreading
hidden: 0.0 # the share of training labels to hide
neighbours: 7
_space_:
  neighbours: {low: 3, high: 30, log: true}
