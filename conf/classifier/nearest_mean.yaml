# Template matching against each class's mean.
_target_: prexp.learners.NearestMean
distance: euclidean # or manhattan, cosine
_space_:
  distance: [euclidean, manhattan, cosine]
