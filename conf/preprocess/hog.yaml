# Describes images by histograms of oriented gradients.
scale: none
hog:
  orientations: 8
  cells: 4 # along each side
