"""Each value of a column, such as a site or a given fold, is a test part."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.core.split import Scope
from prexp.splitters.allocation import allocate, members
from prexp.splitters.kfold import KFold
from prexp.splitters.splitter import Parts, Population, Splitter

_USUAL_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Elsewhere(Scope):
    """The rows whose value is none of those that are tested."""

    codes: np.ndarray  # the value of each row of the data
    tested: np.ndarray

    def admits(self, rows: np.ndarray) -> np.ndarray:
        return ~np.isin(self.codes[rows], self.tested)


class ByColumn(schema.ColumnSplitter, Splitter):
    """As an inner splitter, it deals the values to `folds` parts. Where they are too few, it deals rows."""

    method: Literal["column"] = "column"

    @property
    def shuffles(self) -> bool:
        return self.is_inner

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        if not self.is_inner:
            yield from self._checked(population)
            return
        usable = [parts for parts in self._parts(population) if population.can_train(parts.train)]
        folds = min(self.folds or _USUAL_FOLDS, population.unit_count)
        yield from usable or KFold(folds=folds, key=self.key).divide(population, seed)

    def inner(self, folds: int, population: Population) -> Splitter:
        return ByColumn(column=self.column, folds=folds, key="calibration")

    def _checked(self, population: Population) -> Iterator[Parts]:
        if self.folds:
            raise UsageError(f"{self.key}=column has a test part for each value. Remove {self.key}.folds.")
        for parts in self._parts(population):
            if not population.can_train(parts.train):
                raise UsageError(f"{self.key}.column={self.column}: {_lack(population, parts)}")
            yield parts

    def _parts(self, population: Population) -> Iterator[Parts]:
        column = population.parts[self.column]
        codes = column.codes[population.rows]
        count = len(np.unique(codes))
        self.check_count(count)
        part_of_row = codes
        if self.folds and self.folds < count:
            shares = np.full(self.folds, 1 / self.folds)
            part_of_row = allocate(population.strata_of_rows(True), codes, shares, None)
        for test in members(part_of_row):
            others = Elsewhere(column.codes, np.unique(codes[test]))
            name = ", ".join(column.names[code] for code in others.tested)
            train = population.apart_from(test, others)
            # With many values, a list of training rows for each would take much memory.
            is_the_rest = len(train) + len(test) == len(codes) and population.can_train(train)
            yield Parts(test, None if is_the_rest else train, name, others)


def _lack(population: Population, parts: Parts) -> str:
    others = np.flatnonzero(parts.scope.admits(population.rows))
    if not len(others):
        return f"every row has the value '{parts.name}'. Name a column with two values or more."
    if population.can_train(others):
        return (
            f"too little is left to train on without the groups that '{parts.name}' has. "
            "Check dataset.group: most groups should have one value of this column."
        )
    return f"the rows outside '{parts.name}' are too few to train on, or of one class. Name another column."


SPLITTER = ByColumn
