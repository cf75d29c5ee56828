# A Parzen-window density for each class.
_target_: prexp.learners.Parzen
bandwidth: null # the Gaussian window's standard deviation; null: Scott's rule
scott_columns: numbers # those that give Scott's rule its spread; all: also indicators
_space_:
  bandwidth: {low: 0.05, high: 10.0, log: true}
