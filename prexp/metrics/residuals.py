"""How far predicted values are from the true ones."""

import numpy as np

from prexp.core.prediction import Prediction
from prexp.metrics.measure import Measures, pooled_and_folds, ratio


def residual_measures(truth: np.ndarray, prediction: Prediction) -> Measures:
    def means(values: np.ndarray) -> np.ndarray:
        return np.append(values.mean(), prediction.split_means(values))

    residuals = truth - prediction.scores[:, 0]
    squares = means(residuals**2)
    # Measured from one of its own values, a constant truth has no variance, not even by rounding.
    shifted = truth - truth[np.cumsum(prediction.sizes) - prediction.sizes][prediction.splits]
    within_split = shifted - prediction.split_means(shifted)[prediction.splits]
    variances = np.append((truth - truth[0]).var(), prediction.split_means(within_split**2))
    return {
        "rmse": pooled_and_folds(np.sqrt(squares)),
        "mse": pooled_and_folds(squares),
        "mae": pooled_and_folds(means(np.abs(residuals))),
        "r2": pooled_and_folds(1 - ratio(squares, variances)),
    }
