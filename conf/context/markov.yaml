# A Markov chain of classes along each group's rows, in the order of dataset.position.
method: markov
