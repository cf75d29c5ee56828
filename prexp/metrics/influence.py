"""How much each test row moves a metric. Intervals and paired tests are made from this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Influence:
    """Each array has an entry for each test row."""

    # To first order, the metric's error is the sum of these (the delta method). They sum to 0.
    values: np.ndarray
    # How far the row would lower or raise the metric, had it gone as far that way as a row can. They tell
    # what a sample may have missed: 15 hits of 15 have no variance. 0 where only the rows seen can tell.
    falls: np.ndarray
    rises: np.ndarray
    bounds: tuple[float, float] | None = None  # where they are known better than the metric's own
    optimism: float = 0.0  # how far the metric runs high, for being measured on small folds
    is_smooth: bool = False  # two jobs' rows differ by any amount, and not only by whole mistakes

    @classmethod
    def seen(cls, values: np.ndarray) -> "Influence":
        """Of a metric that one row can move by any amount."""
        nothing = np.zeros(len(values))
        return cls(values, nothing, nothing)

    @classmethod
    def of_mean(
        cls, amounts: np.ndarray, shares: np.ndarray, least: float = 0.0, most: float | np.ndarray = 1.0
    ) -> "Influence":
        """Of the mean of amounts between `least` and `most`. The rows' `shares` of the weight sum to 1."""
        mean = float(shares @ amounts)
        falls = shares * max(mean - least, 0)
        rises = shares * np.maximum(most - mean, 0)
        return cls(shares * (amounts - mean), falls, rises, (least, float(np.max(most))))

    @classmethod
    def of_repeats(cls, repeats: Sequence["Influence"]) -> "Influence":
        """Of the mean of several measurements, whose rows are put one after the other."""
        count = len(repeats)
        bounds = [one.bounds for one in repeats if one.bounds]
        return cls(
            np.concatenate([one.values for one in repeats]) / count,
            np.concatenate([one.falls for one in repeats]) / count,
            np.concatenate([one.rises for one in repeats]) / count,
            (float(np.min(bounds)), float(np.max(bounds))) if bounds else None,
            sum(one.optimism for one in repeats) / count,
            repeats[0].is_smooth,
        )


def shares_of(weights: np.ndarray | None, rows: int) -> np.ndarray:
    """Each row's share of all the weight."""
    if weights is None:
        return np.full(rows, 1 / rows)
    total = weights.sum()
    return weights / total if total > 0 else np.full(rows, np.nan)
