"""Test rows with one column's values taken from other test rows, for permutation importance."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from prexp.core import limits
from prexp.core.dataset import Dataset, Inputs
from prexp.core.digests import digest
from prexp.core.errors import UsageError
from prexp.core.split import Split
from prexp.fitting.task import Task

_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 5
_ENOUGH_ROWS = 10_000  # over all the rounds
# The part of `Inputs` that has the columns of these roles, in the table's order.
_PARTS = {"numbers": ("number", "date"), "categories": ("category",), "texts": ("text",)}


@dataclass(frozen=True, eq=False)
class Shuffles:
    """Values move among the test rows of all the splits, since one split may test a single row or site."""

    dataset: Dataset
    columns: tuple[str, ...]
    donors: tuple[np.ndarray, ...]  # for each round, the row from which each row takes its value

    @classmethod
    def of(cls, task: Task, splits: Sequence[Split], seed: int, by_content: bool) -> Self:
        dataset = task.dataset
        columns = _shuffled_columns(dataset)
        tested = task.ordered(np.unique(np.concatenate([split.test for split in splits])), by_content)
        rounds = min(_MOST_ROUNDS, max(_FEWEST_ROUNDS, math.ceil(_ENOUGH_ROWS / len(tested))))
        random, donors = np.random.RandomState(seed), []
        for _ in range(rounds):
            donors.append(np.arange(len(dataset)))
            donors[-1][tested] = random.permutation(tested)
        return cls(dataset, columns, tuple(donors))

    @cached_property
    def key(self) -> str:
        return digest(self.columns, self.donors)

    def __len__(self) -> int:
        return len(self.columns) * len(self.donors)

    def inputs(self, rows: np.ndarray) -> Iterator[Inputs]:
        """Round by round, and in each round column by column."""
        own = self.dataset.inputs.take(rows)
        for donors in self.donors:
            others = self.dataset.inputs.take(donors[rows])
            for name in self.columns:
                yield self._mixed(own, others, name)

    def _mixed(self, own: Inputs, others: Inputs, name: str) -> Inputs:
        if own.frame is not None and others.frame is not None:
            frame = own.frame.copy()
            frame[name] = others.frame[name].array
            return replace(own, frame=frame)
        role = next(column.role for column in self.dataset.columns if column.name == name)
        part = next(part for part, roles in _PARTS.items() if role in roles)
        place = [column.name for column in self.dataset.columns if column.role in _PARTS[part]].index(name)
        values = getattr(own, part).copy()
        values[:, place] = getattr(others, part)[:, place]
        return replace(own, **{part: values})


def _shuffled_columns(dataset: Dataset) -> tuple[str, ...]:
    inputs = dataset.inputs
    if inputs.frame is not None:
        columns = tuple(inputs.frame.columns)
    elif inputs.kind == "table" and isinstance(inputs.numbers, np.ndarray):
        columns = tuple(column.name for column in dataset.columns if column.is_input)
    else:
        kind = "sparse" if inputs.kind == "table" else f"of the kind '{inputs.kind}'"
        raise UsageError(f"metric.importance is for a table's columns, and this data is {kind}. Remove it.")
    if len(columns) > limits.SHUFFLED_COLUMNS:
        raise UsageError(
            f"metric.importance predicts again for each of {len(columns):,} columns, past the limit of "
            f"{limits.SHUFFLED_COLUMNS:,}. Leave some out with dataset.drop."
        )
    return columns
