"""The data that a job works on, and the rows of it that a model is asked about."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Dataset, Inputs
from prexp.core.memo import Memo
from prexp.core.split import Split
from prexp.distances.structural import Collection, Members
from prexp.features.gradients import with_hog
from prexp.splitters import Population, make_splits, with_unlabelled

if TYPE_CHECKING:
    from prexp.tasks.base import Task

T = TypeVar("T")


class Source:
    """Inputs, with what can be computed from them without fitting, and so once for all splits."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._described: dict[schema.Hog | None, Inputs] = {None: inputs}

    def described(self, hog: schema.Hog | None) -> Inputs:
        if hog is not None and hog not in self._described:
            self._described[hog] = with_hog(hog, self.inputs)
        return self._described[hog]

    @cached_property
    def collection(self) -> Collection:
        return Collection(self.inputs.objects)


class Query:
    """Some rows. Models that have a fitted part in common apply it to them once."""

    def __init__(self, source: Source, rows: np.ndarray) -> None:
        self.source, self.rows = source, rows
        self._answers: dict[int, tuple[Any, Any]] = {}

    @classmethod
    def of(cls, inputs: Inputs) -> "Query":
        return cls(Source(inputs), np.arange(len(inputs)))

    def inputs(self, hog: schema.Hog | None) -> Inputs:
        return self.source.described(hog).take(self.rows)

    def members(self) -> Members:
        return Members(self.source.collection, self.rows)

    def once(self, part: Any, apply: Callable[[], T]) -> T:
        if id(part) not in self._answers:
            self._answers[id(part)] = (apply(), part)  # the part is kept, so that its id stays its own
        return self._answers[id(part)][0]


@dataclass(eq=False)
class Work:
    dataset: Dataset
    task: "Task"
    memo: Memo

    @cached_property
    def source(self) -> Source:
        return Source(self.dataset.inputs)

    @cached_property
    def strata(self) -> np.ndarray:
        return self.task.strata(self.dataset)

    def query(self, rows: np.ndarray) -> Query:
        return Query(self.source, rows)

    def population(self, rows: np.ndarray) -> Population:
        return Population(rows, self.strata, self.dataset.groups, self.dataset.test_start)

    def everything(self) -> tuple[Population, np.ndarray]:
        """The rows that can be trained and tested on, and those training rows that have no target."""
        usable = self.dataset.labelled | (not self.task.supervised)
        return self.population(np.flatnonzero(usable)), np.flatnonzero(~usable[: self.dataset.test_start])

    def inner_splits(self, outer: Split, config: schema.SplitterConfig, key: str) -> list[Split]:
        population = self.population(outer.train)
        return [
            with_unlabelled(split, population, outer.unlabelled, config.train_share)
            for split in make_splits(config, population, outer.seed, key)
        ]
