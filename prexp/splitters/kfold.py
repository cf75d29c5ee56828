"""Each row is tested once in each repeat."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from sklearn import model_selection

from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.splitters.allocation import allocate, members, smallest_stratum
from prexp.splitters.splitter import Parts, Population, Splitter, too_few_rows


class KFold(schema.KFold, Splitter):
    method: Literal["kfold"] = "kfold"

    @property
    def shuffles(self) -> bool:
        return self.shuffle

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        if self.folds > population.unit_count:
            raise UsageError(
                f"{self.key}.folds={self.folds} is more than the {population.unit_count:,} "
                f"{population.unit_name} to divide. Use at most {population.unit_count}."
            )
        self.check_count(self.folds * self.repeats)
        strata, units = population.strata_of_rows(self.stratify), population.units
        if smallest_stratum(strata, units) >= self.folds:
            yield from (Parts(test) for _, test in self._library_folds(strata, seed).split(strata, strata))
            return
        random = np.random.RandomState(seed) if self.shuffle else None
        for _ in range(self.repeats):
            yield from map(
                Parts, members(allocate(strata, units, np.full(self.folds, 1 / self.folds), random))
            )

    def _library_folds(self, strata: np.ndarray, seed: int) -> model_selection.BaseCrossValidator:
        if not self.shuffle:
            return model_selection.StratifiedKFold(self.folds)
        repeated = (
            model_selection.RepeatedStratifiedKFold if np.ptp(strata) else model_selection.RepeatedKFold
        )
        return repeated(n_splits=self.folds, n_repeats=self.repeats, random_state=seed)

    def alerts(self, classes: tuple[str, ...], counts: np.ndarray) -> list[str]:
        return too_few_rows(classes, counts, self.folds, "fold")


SPLITTER = KFold
