"""Tests at the 5% level, and their adjustment where there are several."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

LEVEL = 0.05
Interval = tuple[float, float]
_LEAST_P = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A figure or a difference of two, with its standard error."""

    value: float
    error: float
    freedom: float
    # For a difference: how far the two figures' own intervals at some level reach towards each other. Where
    # one huge loss makes both the gap and its error, this shows what Student's t cannot.
    approach: Callable[[float], float] | None = None

    def reach(self, level: float) -> float:
        """Half the width of Student's interval."""
        return -self.error * float(stdtrit(self.freedom, level / 2))

    def inward_reach(self, level: float) -> float:
        """How far the interval reaches towards 0."""
        return min(self.reach(level), self.approach(level) if self.approach else math.inf)

    @cached_property
    def p(self) -> float:
        """The two-sided level at which the interval just reaches 0."""
        size = abs(self.value)
        p = float(2 * stdtr(self.freedom, -size / self.error)) if self.error else float(size == 0)
        if not self.approach or not _LEAST_P < p < 1 or self.approach(p) >= size:
            return p
        too_low, enough = _LEAST_P, p
        for _ in range(30):
            middle = math.sqrt(too_low * enough)
            if self.approach(middle) < size:
                enough = middle
            else:
                too_low = middle
        return enough


def over_folds(values: np.ndarray, test_to_train: float, step: float = 0.0) -> Estimate:
    """Nadeau and Bengio's t-test, whose variance allows for the overlap of the training parts.

    Folds can agree exactly only because a metric moves in steps; their spread is then taken as one `step`.
    """
    variance = float(np.var(values, ddof=1))
    if np.ptp(values) <= 1e-12:
        variance = step**2 if values.any() else 0.0
    error = math.sqrt((1 / len(values) + test_to_train) * variance)
    return Estimate(float(np.mean(values)), error, len(values) - 1)


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


class Adjusted(NamedTuple):
    """One of several differences. Its interval holds 0 just where its p is at least LEVEL."""

    interval: Interval
    p: float
    least_shown: float  # the smallest gap that its own test would have found


def stepped_down(differences: Sequence[Estimate], strengths: Sequence[float]) -> list[Adjusted]:
    """Holm's steps, taken from the strongest difference down.

    A difference counts only if every one at least as strong does. Its p is the largest of theirs, and its
    interval is, for its size, as wide as the widest of theirs.
    """
    strength = np.array(strengths)
    sizes = np.abs([one.value for one in differences])
    remaining = (strength <= strength[:, None]).sum(axis=1)
    p = np.array([one.p for one in differences]) * remaining
    inward = np.array(
        [one.inward_reach(LEVEL / left) for one, left in zip(differences, remaining, strict=True)]
    )
    relative = np.divide(inward, sizes, np.zeros(len(sizes)), where=sizes > 0)
    adjusted = []
    for place, one in enumerate(differences):
        before = strength >= strength[place]
        towards = float(max(inward[place], relative[before].max() * sizes[place]))
        away = max(towards, one.reach(LEVEL / remaining[place]))
        below, above = (towards, away) if one.value >= 0 else (away, towards)
        interval = (one.value - below, one.value + above)
        adjusted.append(Adjusted(interval, min(float(p[before].max()), 1.0), float(inward[place])))
    return adjusted
