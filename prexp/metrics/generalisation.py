"""Why the test error is what it is: bias and variance, and Vapnik's bound."""

import math

import numpy as np

from prexp.metrics.measure import Measure, Measures

VAPNIK_RISK = 0.05


def _is_retested(rows: np.ndarray) -> bool:
    return len(np.unique(rows)) < len(rows)


def squared_decomposition(rows: np.ndarray, truth: np.ndarray, values: np.ndarray) -> Measures:
    """Over the predictions that models fitted on different rows made for one row. Noise counts as bias."""
    if not _is_retested(rows):
        return {}
    average = np.bincount(rows, values)[rows] / np.bincount(rows)[rows]
    return {
        "squared_bias": Measure(float(np.mean((average - truth) ** 2))),
        "variance": Measure(float(np.mean((values - average) ** 2))),
    }


def zero_one_decomposition(rows: np.ndarray, truth: np.ndarray, decisions: np.ndarray) -> Measures:
    """Domingos's: error = bias + net variance, where variance lowers the error of a biased row."""
    if not _is_retested(rows):
        return {}
    votes = np.zeros((rows.max() + 1, decisions.max() + 1), np.int32)
    np.add.at(votes, (rows, decisions), 1)
    main = votes.argmax(axis=1)[rows]
    biased, varies = main != truth, decisions != main
    return {
        "bias": Measure(float(biased.mean())),
        "variance": Measure(float(varies.mean())),
        "net_variance": Measure(float((varies & ~biased).mean() - (biased & (decisions == truth)).mean())),
    }


def vapnik_bound(training_error: float, rows: int, vc_dimension: int) -> float:
    """Holds with probability 1 - VAPNIK_RISK. It says nothing with fewer rows than the VC dimension."""
    if rows < vc_dimension:
        return math.nan
    capacity = vc_dimension * (math.log(2 * rows / vc_dimension) + 1)
    return training_error + math.sqrt((capacity - math.log(VAPNIK_RISK / 4)) / rows)
