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


def mean_of_rows(values: np.ndarray, prediction: Prediction) -> Measure:
    return Measure(float(np.mean(values)), prediction.split_means(values))


def mean_of_folds(values: ArrayLike) -> Measure:
    folds = np.asarray(values, float)
    return Measure(float(defined_mean(folds)), folds)


def pooled_and_folds(values: np.ndarray) -> Measure:
    """From an array whose first entry is the pooled value, and whose others are those of the splits."""
    return Measure(float(values[0]), values[1:])
