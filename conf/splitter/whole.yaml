# Tests on the training rows. It is the default for clustering, and no estimate of any other error.
method: whole
