"""Leaves out one row at a time, or one group."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from prexp.core.record import TestedBy
from prexp.splitters.allocation import members
from prexp.splitters.splitter import Parts, Population, Splitter


class LeaveOneOut(Splitter):
    tested_by: ClassVar[TestedBy] = "rows"

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        self.check_count(population.unit_count)
        units = np.arange(len(population.rows)) if population.units is None else population.units
        return map(Parts, members(units))


SPLITTER = LeaveOneOut
