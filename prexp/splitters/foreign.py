"""A user's splitter: anything with scikit-learn's `split(X, y, groups)`."""

import warnings
from collections.abc import Iterator
from copy import deepcopy
from itertools import islice
from typing import Any, Self

import numpy as np
from pydantic import PrivateAttr

from prexp.core import limits, schema
from prexp.core.digests import canonical
from prexp.core.errors import UsageError, counted
from prexp.core.failure import Failure
from prexp.core.randomness import borrowed_generators
from prexp.splitters.splitter import Parts, Population, Splitter


class Foreign(Splitter):
    described: str  # its config, which is all that tells two of them apart
    _splitter: Any = PrivateAttr()

    @classmethod
    def around(cls, made: object, config: schema.OwnSplitter, key: str) -> Self:
        name = type(made).__name__
        if not callable(getattr(made, "split", None)):
            raise UsageError(f"{key}: {name} has no method split(X, y, groups). Name a splitter that has.")
        splitter = cls(method=name, key=key, train_share=config.train_share, described=canonical(config.part))
        splitter._splitter = made
        return splitter

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        # The copies that a bootstrap has made of a row count as one, so that they cannot be parted.
        rows, positions = np.unique(population.rows, return_index=True)
        groups = None if population.groups is None else population.groups[rows]
        if not (pairs := self._asked(population, rows, groups, seed)):
            raise UsageError(
                f"{self.key}: {self.method} gave no split. Have it yield pairs of (train, test)."
            )
        for train, test in pairs:
            self._check(train, test, groups)
            is_the_rest = len(np.unique(train)) == len(train) == len(population.rows) - len(test)
            yield Parts(positions[test], None if is_the_rest else positions[train])

    def _asked(
        self, population: Population, rows: np.ndarray, groups: np.ndarray | None, seed: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        assert population.table and population.targets is not None
        splitter, positions = deepcopy(self._splitter), np.arange(len(rows))
        if getattr(splitter, "random_state", 0) is None:
            splitter.random_state = seed
        table = population.table(rows)
        try:
            with borrowed_generators(seed), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The groups parameter is ignored")  # which `_check` sees to
                pairs = islice(splitter.split(table, population.targets[rows], groups), limits.SPLITS + 1)
                return [(positions[train], np.unique(positions[test])) for train, test in pairs]
        except Exception as error:
            raise UsageError(f"{self.key}: {self.method} failed. {Failure.of(error).message}") from error

    def _check(self, train: np.ndarray, test: np.ndarray, groups: np.ndarray | None) -> None:
        opening = f"{self.key}: {self.method}"
        if not len(train) or not len(test):
            raise UsageError(
                f"{opening} gave a part with no rows. Each split needs rows to train and to test on."
            )
        if both := int(np.isin(test, train).sum()):
            raise UsageError(
                f"{opening} put {counted(both, 'row')} in both parts of a split. Keep them apart."
            )
        if groups is not None and (both := len(np.intersect1d(groups[train], groups[test]))):
            raise UsageError(
                f"{opening} put {counted(both, 'group')} of dataset.group on both sides of a split. "
                "Use a splitter that keeps groups whole, such as kfold or GroupKFold, or unset dataset.group."
            )
