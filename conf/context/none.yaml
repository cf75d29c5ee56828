# Each row is decided by its own scores.
method: none
