"""Repeated random holdout."""

from collections.abc import Iterator
from typing import Literal

from prexp.core import schema
from prexp.splitters.holdout import random_holdouts, rows_to_test
from prexp.splitters.splitter import Parts, Population, Splitter


class Subsample(schema.Subsample, Splitter):
    method: Literal["subsample"] = "subsample"

    @property
    def shuffles(self) -> bool:
        return True

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        self.check_count(self.repeats)
        size = rows_to_test(self.test_size, len(population.rows), self.key)
        return random_holdouts(
            population.strata_of_rows(self.stratify), population.units, size, self.repeats, seed
        )


SPLITTER = Subsample
