"""A metric's value, and arithmetic that leaves the undefined undefined."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from prexp.core.prediction import Prediction


class Measure(NamedTuple):
    value: float
    folds: np.ndarray | None = None  # the value in each split

    @property
    def spread(self) -> float | None:
        defined = [] if self.folds is None else self.folds[np.isfinite(self.folds)]
        return float(np.std(defined, ddof=1)) if len(defined) > 1 else None


Measures = dict[str, Measure]
UNDEFINED = Measure(np.nan)


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> np.ndarray:
    shape = np.broadcast_shapes(np.shape(numerator), np.shape(denominator))
    return np.divide(numerator, denominator, np.full(shape, np.nan), where=np.asarray(denominator) > 0)


def defined_mean(values: np.ndarray, weights: ArrayLike = 1.0) -> np.ndarray:
    """The mean along the last axis of those values that are defined."""
    counted = np.where(np.isnan(values), 0, weights)
    return ratio(np.nansum(values * counted, axis=-1), counted.sum(axis=-1))


def pooled_and_split_means(
    values: np.ndarray, prediction: Prediction, weights: np.ndarray | None
) -> np.ndarray:
    """The weighted mean of all the rows, and then of each split's."""
    if weights is None:
        return np.append(np.mean(values), prediction.split_means(values))
    weighted = values * weights
    of_splits = ratio(prediction.split_means(weighted), prediction.split_means(weights))
    return np.append(ratio(weighted.sum(), weights.sum()), of_splits)


def mean_of_rows(values: np.ndarray, prediction: Prediction, weights: np.ndarray | None = None) -> Measure:
    return pooled_and_folds(pooled_and_split_means(values, prediction, weights))


def mean_of_folds(values: ArrayLike) -> Measure:
    folds = np.asarray(values, float)
    return Measure(float(defined_mean(folds)), folds)


def pooled_and_folds(values: np.ndarray) -> Measure:
    """From an array whose first entry is the pooled value, and whose others are those of the splits."""
    return Measure(float(values[0]), values[1:])
