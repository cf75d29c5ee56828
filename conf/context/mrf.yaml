# A Markov random field over the grid of dataset.position: neighbours tend to be of one class.
method: mrf
strength: 1.0 # what each neighbour of a class adds to that class's log posterior
