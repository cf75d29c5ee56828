"""Columns of few values, such as indicators and counts, under a continuous density.

Such a column may be constant, or nearly, within a class. The density fitted to it is then a spike, which
outweighs all the other columns. So it is given a least variance, as a share of the square of its step.
"""

import numpy as np

# About 1/12, which is the variance of a value that is spread evenly over one step.
USUAL_FLOOR = 0.08
_MOST_VALUES = 32
_FIRST_ROWS = 200


def least_variances(X: np.ndarray, floor: float) -> np.ndarray:
    """For each column, `floor` times the square of the median step between its values, or 0 if it has many.

    Few values are at most 32, and at most one for every two rows.
    """
    most = min(_MOST_VALUES, max(len(X) // 2, 2))
    steps = np.zeros(X.shape[1])
    # The first rows are enough to rule out a continuous column, and save sorting it.
    early_values = 1 + np.count_nonzero(np.diff(np.sort(X[:_FIRST_ROWS], axis=0), axis=0), axis=0)
    for column in np.flatnonzero(early_values <= most):
        values = np.unique(X[:, column])
        if 1 < len(values) <= most:
            steps[column] = np.median(np.diff(values))
    return floor * steps**2
