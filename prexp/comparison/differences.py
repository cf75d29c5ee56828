"""By how much two jobs on the same splits differ."""

import math

import numpy as np

from prexp.comparison.evidence import Evidence
from prexp.comparison.intervals import sides, typical
from prexp.comparison.significance import Estimate, Interval


def over_rows(
    values: tuple[float, float], evidence: tuple[Evidence, Evidence], widening: float, bounds: Interval
) -> Estimate:
    """The first value less the second: a paired test over rows, or over groups where there are any.

    For accuracy on one split this is McNemar's statistic, and for ROC AUC it is DeLong's.
    """
    (first, sample), (second, _) = evidence
    gap = values[0] - values[1]
    variance, freedom = sample.spread(first.values - second.values, widening)
    stakes = sample.by_row(first.falls + first.rises + second.falls + second.rises) / 2
    if stakes.any():
        # As in a score test, the variance is taken about 0.
        variance += gap**2 * (stakes @ stakes) / stakes.sum() ** 2
    if not first.is_smooth:
        # Where they differ on few rows or none, the next row could still part them.
        variance += typical(stakes) ** 2
    higher, lower = (0, 1) if gap > 0 else (1, 0)

    def approach(level: float) -> float:
        return downwards.reach(level) + upwards.reach(level)

    downwards = sides(values[higher], evidence[higher].influence, sample, widening, bounds)[0]
    upwards = sides(values[lower], evidence[lower].influence, sample, widening, bounds)[1]
    freedom = min(freedom, len(stakes) - 1)
    return Estimate(gap, math.sqrt(variance), freedom, approach if np.isfinite(bounds).any() else None)
