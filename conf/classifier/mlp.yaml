# A multi-layer perceptron.
_target_: sklearn.neural_network.MLPClassifier
hidden_layer_sizes: [100]
alpha: 0.0001 # weight decay
learning_rate_init: 0.005
max_iter: 1000
