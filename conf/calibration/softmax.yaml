# The soft-max of gamma times the discriminants. Nothing is fitted.
method: softmax
gamma: 1.0
