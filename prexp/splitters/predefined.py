"""Trains on one file, and tests on another."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from prexp.core.errors import UsageError
from prexp.core.record import TestedBy
from prexp.splitters.splitter import Parts, Population, Splitter


class Predefined(Splitter):
    tested_by: ClassVar[TestedBy] = "rows"
    takes_test_file: ClassVar[bool] = True
    can_be_inner: ClassVar[bool] = False

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        if population.test_start is None:
            raise UsageError(
                f"{self.key}=predefined needs a test file. Set dataset.test_path, or use {self.key}=holdout."
            )
        is_test, groups = population.rows >= population.test_start, population.units
        if is_test.all() or not is_test.any():
            raise UsageError("The training file and the test file must each have rows with a target.")
        if groups is not None and len(both := np.intersect1d(groups[is_test], groups[~is_test])):
            raise UsageError(
                f"dataset.group: {len(both):,} groups have rows in both the training file and the test file. "
                "Move each group to one file, or unset dataset.group."
            )
        yield Parts(np.flatnonzero(is_test))

    def alerts(self, classes: tuple[str, ...], counts: np.ndarray) -> list[str]:
        return []


SPLITTER = Predefined
