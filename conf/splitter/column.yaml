# Tests each value of a column, such as a site or a given fold, with a model of the other rows.
method: column
column: ??? # it is no input
train_share: 1.0 # of each training part to use; sweep it for a learning curve
