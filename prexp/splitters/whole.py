"""Tests on the training rows, as clustering does."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from prexp.core.record import TestedBy
from prexp.splitters.splitter import Parts, Population, Splitter


class Whole(Splitter):
    tested_by: ClassVar[TestedBy] = "nothing"
    can_be_inner: ClassVar[bool] = False

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        everything = np.arange(len(population.rows))
        yield Parts(everything, everything)


SPLITTER = Whole
