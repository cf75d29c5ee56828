"""Paired tests and intervals, at the 5% level."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, ndtri, stdtr, stdtrit

LEVEL = 0.05
Interval = tuple[float, float]


class Estimate(NamedTuple):
    """A mean, its interval, and the two-sided p-value of its being 0."""

    mean: float
    interval: Interval
    p: float


def _student(mean: float, variance: float, freedom: int) -> Estimate:
    error = float(np.sqrt(variance))
    reach = error * float(stdtrit(freedom, 1 - LEVEL / 2))
    p = float(2 * stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)
    return Estimate(mean, (mean - reach, mean + reach), p)


def over_folds(values: np.ndarray, test_to_train: float, step: float = 0.0) -> Estimate:
    """Nadeau and Bengio's t-test, whose variance allows for the overlap of the training parts.

    Folds can agree exactly only because a metric moves in steps; their spread is then taken as one `step`.
    """
    variance = np.var(values, ddof=1) if np.ptp(values) > 1e-12 else step**2 * bool(np.any(values))
    return _student(float(np.mean(values)), (1 / len(values) + test_to_train) * variance, len(values) - 1)


def over_groups(values: np.ndarray, groups: np.ndarray) -> Estimate:
    """A t-test of the mean over rows, in which only the groups are taken to be independent."""
    mean = float(np.mean(values))
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], values - mean)
    count = len(sums)
    return _student(mean, count / (count - 1) * float(sums @ sums) / len(values) ** 2, count - 1)


def mcnemar(differences: np.ndarray) -> float:
    """The exact p-value, from the rows on which just one of two classifiers errs."""
    one, other = int((differences > 0).sum()), int((differences < 0).sum())
    return min(1.0, 2 * float(bdtr(min(one, other), one + other, 0.5))) if one + other else 1.0


def wilson(share: float, rows: int) -> Interval:
    z = float(ndtri(1 - LEVEL / 2))
    reach = z * np.sqrt(share * (1 - share) / rows + z**2 / (4 * rows**2))
    low, high = (share + z**2 / (2 * rows) + np.array([-reach, reach])) / (1 + z**2 / rows)
    return float(low), float(high)


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
