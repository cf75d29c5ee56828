# A multi-layer perceptron, on the standardised target.
_target_: prexp.learners.MLPRegressor
hidden_layer_sizes: [100]
alpha: 0.0001 # weight decay
learning_rate_init: 0.005
max_iter: 1000
_space_:
  hidden_layer_sizes: [[30], [100], [100, 100]]
  alpha: {low: 0.00001, high: 10.0, log: true}
  learning_rate_init: {low: 0.001, high: 0.02, log: true}
