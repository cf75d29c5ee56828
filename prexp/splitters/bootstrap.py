"""Trains on rows or groups drawn with replacement within each stratum, and tests on those never drawn."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from prexp.core import schema
from prexp.splitters.allocation import members
from prexp.splitters.splitter import Parts, Population, Splitter


class Bootstrap(schema.Bootstrap, Splitter):
    method: Literal["bootstrap"] = "bootstrap"

    @property
    def shuffles(self) -> bool:
        return True

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        self.check_count(self.repeats)
        strata, positions = population.strata_of_rows(self.stratify), np.arange(len(population.rows))
        units = positions if population.units is None else population.units
        _, first, unit_of = np.unique(units, return_index=True, return_inverse=True)
        pools = members(strata[first] if strata.ndim == 1 else np.zeros(len(first)))
        if len(pools) == len(first):
            pools = [np.arange(len(first))]
        random = np.random.RandomState(seed)
        for _ in range(self.repeats):
            draws = np.ones(len(first), int)
            while draws.all():
                drawn = np.concatenate([random.choice(pool, len(pool)) for pool in pools])
                draws = np.bincount(drawn, minlength=len(first))
            yield Parts(positions[draws[unit_of] == 0], np.repeat(positions, draws[unit_of]))


SPLITTER = Bootstrap
