# Errors weighted by the inverse of the true class's share.
method: balanced
labels: null # the classes, in the matrix's order
matrix: null # null: every error costs 1. An entry may name a column
rows: truth # or decision, for the textbooks' transposed layout
reject: null # the cost of rejecting; null: never reject
features: null # the columns' prices: one for all, a list, or by name; null: they are free
