# Tests each period of dataset.time with a model of the rows before it.
method: time
folds: 5
gap: 0 # left out before each test part: in the column's units, which for dates are days; or such as 12h
window: null # how far back a training part reaches, in the same units; null: to the first row
train_share: 1.0 # of each training part to use, the latest rows; sweep it for a learning curve
