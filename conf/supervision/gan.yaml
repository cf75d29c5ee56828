# A perceptron learns the classes, and to tell real rows from a generator's. The classifier is only the baseline.
method: gan
hidden: 0.0 # the share of training labels to hide
steps: 4000 # of gradient descent, each on 64 labelled, 64 real and 64 fake rows
layers: [256, 128] # the units in each hidden layer
learning_rate: 0.01
_space_:
  layers: [[64, 32], [256, 128]]
  learning_rate: [0.003, 0.01, 0.03]
