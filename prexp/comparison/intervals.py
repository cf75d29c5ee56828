"""The 95% interval of one figure. docs/verdict.md says what it is an interval of."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtri, stdtrit

from prexp.comparison.significance import LEVEL, Interval, over_folds
from prexp.core.record import SplitFacts
from prexp.metrics.assessment import Assessment
from prexp.metrics.influence import Influence

# Splits that differ by more than their rows can explain, at this level, are themselves taken as the units.
_SPLITS_DIFFER = 0.001


class Spread(NamedTuple):
    """The variance of a sum of influences, and the degrees of freedom of that estimate."""

    variance: float
    freedom: float


@dataclass(frozen=True)
class Sample:
    """Which tests of rows are independent."""

    rows: np.ndarray | None  # a code from 0 for each test; None where no row is tested twice
    groups: np.ndarray | None  # the same
    sizes: np.ndarray  # of the splits, whose tests come one after the other

    @classmethod
    def of(cls, rows: np.ndarray, groups: np.ndarray | None, sizes: np.ndarray) -> Self:
        retested = np.bincount(rows).max() > 1
        return cls(_codes(rows) if retested else None, None if groups is None else _codes(groups), sizes)

    @classmethod
    def of_assessment(cls, assessment: Assessment) -> Self:
        return cls.of(assessment.prediction.rows, assessment.groups, assessment.prediction.sizes)

    @property
    def has_several_units(self) -> bool:
        units = self.rows if self.groups is None else self.groups
        return bool(self.sizes.sum() > 1 if units is None else units.any())

    def by_row(self, values: np.ndarray) -> np.ndarray:
        return values if self.rows is None else np.bincount(self.rows, values)

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        return self.by_row(values) if self.groups is None else np.bincount(self.groups, values)

    def spread(self, values: np.ndarray, widening: float) -> Spread:
        """Over groups or else rows; but over splits where those differ, as sites and periods can."""
        sums = self.by_unit(values)
        over_units = Spread(float(sums @ sums), math.inf) if self.groups is None else _among(sums)
        widened = over_units._replace(variance=widening * over_units.variance)
        of_splits = np.add.reduceat(values, np.cumsum(self.sizes) - self.sizes)
        if not 1 < len(of_splits) < len(sums):
            return widened
        over_splits = _among(of_splits)
        by_chance = over_units.variance * chdtri(over_splits.freedom, _SPLITS_DIFFER) / over_splits.freedom
        return over_splits if over_splits.variance > max(by_chance, widened.variance, 1e-24) else widened


def _codes(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _among(sums: np.ndarray) -> Spread:
    return Spread(float(sums @ sums) * len(sums) / (len(sums) - 1), len(sums) - 1)


def typical(steps: np.ndarray) -> float:
    """The size of those steps that make up most of the variance."""
    largest = steps.max()
    if largest <= 0:
        return 0.0
    relative = steps / largest
    squares = relative * relative
    return float(largest * (squares @ relative) / squares.sum())


class Side(NamedTuple):
    """One end of a score interval, which takes the variance as it would be at that end.

    A figure that is truly `d` further this way has the variance (1 - d / room) (variance + d step).
    For a share of independent rows that is exact, and gives Wilson's interval.
    """

    spread: Spread
    step: float  # how far one more row of the furthest kind moves the figure
    room: float  # how far the figure's bound is

    def reach(self, level: float) -> float:
        if self.room <= 0:
            return 0.0
        variance = self.spread.variance
        critical = float(stdtrit(self.spread.freedom, level / 2)) ** 2
        square = 1 + critical * self.step / self.room
        linear = critical * (self.step - variance / self.room)
        return (linear + math.sqrt(linear**2 + 4 * square * critical * variance)) / (2 * square)


def sides(
    value: float, influence: Influence, sample: Sample, widening: float, bounds: Interval
) -> tuple[Side, Side]:
    """The lower and the upper. An influence's own bounds come before the metric's."""
    least, greatest = influence.bounds or bounds
    values = influence.values
    spread = sample.spread(values, widening)
    falls = _step(np.maximum(influence.falls, -values), values, sample)
    rises = _step(np.maximum(influence.rises, values), values, sample)
    return Side(spread, falls, value - least), Side(spread, rises, greatest - value)


def _step(stakes: np.ndarray, values: np.ndarray, sample: Sample) -> float:
    """A row's step, times how far the rows of a group go together. Until they show that, they all do."""
    of_row = typical(sample.by_row(stakes))
    if sample.groups is None or not of_row:
        return of_row
    of_group = typical(sample.by_unit(stakes))
    by_row, by_group = sample.by_row(values), sample.by_unit(values)
    together = (by_group @ by_group + of_group * of_row) / (by_row @ by_row + of_row**2)
    return of_row * max(float(together), 1)


def from_rows(
    value: float, influence: Influence, sample: Sample, widening: float, bounds: Interval
) -> Interval | None:
    """None where there is but one group or one row."""
    if not sample.has_several_units:
        return None
    lower, upper = sides(value, influence, sample, widening, bounds)
    low = value - min(lower.reach(LEVEL) + influence.optimism, max(lower.room, 0))
    high = value + min(upper.reach(LEVEL), max(upper.room, 0))
    return (low, high) if math.isfinite(high - low) else None


def from_folds(
    value: float, folds: np.ndarray | None, splits: SplitFacts, bounds: Interval
) -> Interval | None:
    """For a metric without influences: the corrected t interval, where there are several folds."""
    if folds is None or splits.tested_by != "folds":
        return None
    defined = folds[np.isfinite(folds)]
    if len(defined) < 2 or np.allclose(defined, defined[0], rtol=1e-12, atol=0):
        return None
    reach = over_folds(defined, splits.test_to_train).reach(LEVEL)
    return max(value - reach, min(bounds[0], value)), min(value + reach, max(bounds[1], value))
