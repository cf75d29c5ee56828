"""One training part and one test part."""

import math
from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
from sklearn import model_selection

from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.core.record import TestedBy
from prexp.splitters.allocation import allocate, smallest_stratum
from prexp.splitters.splitter import Parts, Population, Splitter


class Holdout(schema.Holdout, Splitter):
    method: Literal["holdout"] = "holdout"
    tested_by: ClassVar[TestedBy] = "rows"

    @property
    def shuffles(self) -> bool:
        return self.shuffle

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        size = rows_to_test(self.test_size, len(population.rows), self.key)
        if self.shuffle:
            yield from random_holdouts(
                population.strata_of_rows(self.stratify), population.units, size, 1, seed
            )
        else:
            yield Parts(self._last_rows(population, size))

    def _last_rows(self, population: Population, size: int) -> np.ndarray:
        """With groups: those that end last, as many as it takes to reach the size."""
        rows, units = len(population.rows), population.units
        if units is None:
            return np.arange(rows - size, rows)
        names, from_end, sizes = np.unique(units[::-1], return_index=True, return_counts=True)
        last_first = np.argsort(from_end)
        count = np.searchsorted(np.cumsum(sizes[last_first]), size) + 1
        if count >= len(names):
            raise UsageError(
                f"{self.key}: to test on {size:,} rows would take every group. Lower {self.key}.test_size."
            )
        return np.flatnonzero(np.isin(units, names[last_first[:count]]))


def rows_to_test(test_size: float, rows: int, key: str) -> int:
    if test_size > 1 and test_size % 1:
        raise UsageError(
            f"{key}.test_size={test_size:g} is neither a share below 1 nor a whole number of rows."
        )
    size = math.ceil(test_size * rows) if test_size < 1 else int(test_size)
    if size >= rows:
        raise UsageError(
            f"{key}.test_size={test_size:g} leaves none of the {rows:,} rows to train on. "
            "Give a share such as 0.3."
        )
    return size


def random_holdouts(
    strata: np.ndarray, units: np.ndarray | None, size: int, repeats: int, seed: int
) -> Iterator[Parts]:
    rows = len(strata)
    if smallest_stratum(strata, units) >= 2 and len(np.unique(strata)) <= min(size, rows - size):
        shuffler = model_selection.StratifiedShuffleSplit if np.ptp(strata) else model_selection.ShuffleSplit
        yield from (
            Parts(test)
            for _, test in shuffler(repeats, test_size=size, random_state=seed).split(strata, strata)
        )
        return
    random = np.random.RandomState(seed)
    for _ in range(repeats):
        yield Parts(np.flatnonzero(allocate(strata, units, np.array([rows - size, size]) / rows, random)))


SPLITTER = Holdout
