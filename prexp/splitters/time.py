"""Rolling origin: each period is tested with a model of the rows before it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from prexp.core import schema
from prexp.core.errors import UsageError, counted
from prexp.core.schema.splitter_keys import Duration, in_days
from prexp.core.split import Scope
from prexp.splitters.splitter import Parts, Population, Splitter

_MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True, eq=False)
class Period(Scope):
    """The rows from `start` until just before `end`."""

    clock: np.ndarray  # the time of each row of the data, as a float
    start: float
    end: float

    def admits(self, rows: np.ndarray) -> np.ndarray:
        return (self.start <= self.clock[rows]) & (self.clock[rows] < self.end)

    @property
    def times(self) -> np.ndarray:
        return self.clock


class RollingOrigin(schema.TimeSplitter, Splitter):
    """As an inner splitter, it gives the latest split first, and leaves out those that cannot be fitted."""

    method: Literal["time"] = "time"

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        self.check_count(self.folds)
        if not self.is_inner:
            yield from self._checked(population)
            return
        usable = [parts for parts in self._parts(population) if population.can_train(parts.train)]
        if not usable and self.key != "calibration":
            raise UsageError(
                f"{self.key}: a training part is too short to be split again by time. "
                "Use fewer splitter.folds, a smaller gap or a longer window."
            )
        yield from reversed(usable)

    def inner(self, folds: int, population: Population) -> Splitter:
        return RollingOrigin(folds=folds, gap=self.gap, key="calibration")

    def final_scope(self, population: Population) -> Scope:
        clock = self._clock(population)
        last = clock[population.rows].max()
        return Period(clock, last - self._reach(population) + _rounding(clock[population.rows]), np.inf)

    def _checked(self, population: Population) -> Iterator[Parts]:
        distinct = len(np.unique(self._clock(population)[population.rows]))
        if distinct <= self.folds:
            cure = f"Use at most {distinct - 1} folds." if distinct > 1 else "Name another column."
            raise UsageError(
                f"{self.key}.folds={self.folds} needs {self.folds + 1} different times, "
                f"and dataset.time has {counted(distinct, 'value')}. {cure}"
            )
        for parts in self._parts(population):
            if not population.can_train(parts.train):
                raise UsageError(f"{self.key}=time: the fold of {parts.name} {self._lack(population, parts)}")
            yield parts

    def _lack(self, population: Population, parts: Parts) -> str:
        cures = [f"fewer {self.key}.folds"]
        if self.gap:
            cures.append(f"a smaller {self.key}.gap")
        if self.window:
            cures.append(f"a longer {self.key}.window")
        cure = f"Use {' or '.join(cures)}."
        if population.can_train(np.flatnonzero(parts.scope.admits(population.rows))):
            return (
                "has too little to train on once the groups that it tests are left out. "
                "If the model is meant for known groups too, unset dataset.group."
            )
        if parts.train is not None and len(parts.train) > 1:
            return f"has only one class among its training rows. {cure}"
        return f"has too few rows to train on. {cure}"

    def _parts(self, population: Population) -> Iterator[Parts]:
        clock = self._clock(population)
        times = clock[population.rows]
        starts = self._test_starts(times)
        gap = self._length(self.gap, "gap", population) + _rounding(times)
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
            test = np.flatnonzero((start <= times) & (times < end))
            period = Period(clock, start - gap - self._reach(population), start - gap)
            name = _period_name(population, population.rows[test])
            yield Parts(test, population.apart_from(test, period), name, period)

    def _test_starts(self, times: np.ndarray) -> np.ndarray:
        """The first time of each test part. The parts have equal rows, as nearly as equal times allow."""
        distinct, counts = np.unique(times, return_counts=True)
        firsts = np.cumsum(counts) - counts
        # Inner models stand in for the model of all these rows, so each learns from half of them or more.
        blocks = 2 * self.folds if self.is_inner else self.folds + 1
        wanted = len(times) - max(1, len(times) // blocks) * np.arange(self.folds, 0, -1)
        nearest = np.searchsorted((firsts[:-1] + firsts[1:]) / 2, wanted)
        if self.is_inner:
            return np.unique(distinct[nearest])
        # Each part, and the first training part, must keep at least one time of its own.
        steps = np.arange(self.folds)
        return distinct[
            np.maximum.accumulate(np.clip(nearest - steps, 1, len(distinct) - self.folds)) + steps
        ]

    def _clock(self, population: Population) -> np.ndarray:
        if population.times is None:
            raise UsageError(
                f"{self.key}=time needs the column that orders the rows. Name it in dataset.time."
            )
        return population.times.astype(float)

    def _reach(self, population: Population) -> float:
        return np.inf if self.window is None else self._length(self.window, "window", population)

    def _length(self, duration: Duration, name: str, population: Population) -> float:
        """In the units of the clock, which for dates are microseconds."""
        assert population.times is not None
        if population.times.dtype.kind == "M":
            return np.round(in_days(duration) * _MICROSECONDS_A_DAY)
        if isinstance(duration, str):
            raise UsageError(
                f"{self.key}.{name}={duration} is for dates, and dataset.time holds numbers. "
                "Give a number in that column's units."
            )
        return duration


def _rounding(times: np.ndarray) -> float:
    """How far a difference of two times may be off, as 0.4 - 0.1 is from 0.3."""
    return float(2 * np.spacing(np.abs(times).max()))


def _period_name(population: Population, rows: np.ndarray) -> str:
    assert population.times is not None
    times = population.times[rows]
    first, last = _shown(times.min()), _shown(times.max())
    return first if first == last else f"{first} to {last}"


def _shown(time: np.datetime64 | np.floating) -> str:
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, unit="auto")).replace("T", " ")
    return np.format_float_positional(time, trim="-")


SPLITTER = RollingOrigin
