# Buys a row's columns one at a time, at the prices of cost.features, until deciding is cheaper.
_target_: prexp.learners.Sequential
components: null # of each class's density; null: chosen on held-out training rows
breadth: 10 # how many sets of columns of each size the policy may pass through
min_samples_leaf: null # the fewest training rows that share an action; null: by their number
caution: 1.0 # the standard errors by which a purchase must pay on the training rows
_space_:
  components: {low: 1, high: 8, log: true}
  min_samples_leaf: {low: 10, high: 200, log: true}
  caution: {low: 0.0, high: 2.0}
