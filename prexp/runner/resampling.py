"""The splits of some data, which all the jobs that are compared on it share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from prexp import datasets
from prexp.core.digests import digest
from prexp.core.record import SplitFacts, TestedBy
from prexp.core.split import Split
from prexp.fitting.task import Task
from prexp.splitters import Splitter, with_unlabelled


@dataclass(frozen=True, eq=False)
class Resampling:
    splitter: Splitter
    splits: list[Split]
    facts: SplitFacts
    alerts: list[str]

    @classmethod
    def of(cls, task: Task, splitter: Splitter, seed: int, hidden: float) -> Self:
        population = task.population(task.usable_rows)
        whole = splitter.splits(population, seed)
        splits = [
            with_unlabelled(split, population, task.spare_rows, splitter.train_share, hidden)
            for split in whole
        ]
        sizes = np.array([len(split.test) for split in splits])
        own_pools = [split.pool for split in splits if not split.pool_holds_test]
        facts = SplitFacts(
            digest=digest(np.concatenate([split.test for split in splits]), sizes),
            training_digest=digest(population.rows, own_pools),
            method=splitter.method,
            count=len(splits),
            tested_by=_tested_by(splitter, splits),
            test_to_train=sizes.mean() / max(len(population.rows) - sizes.mean(), 1),
        )
        return cls(splitter, splits, facts, _alerts(task, splitter, splits))

    @cached_property
    def smallest(self) -> Split:
        """The split with the fewest training rows."""
        return min(self.splits, key=lambda split: split.train_size)

    @cached_property
    def test_rows(self) -> int:
        return sum(len(split.test) for split in self.splits)

    @cached_property
    def training_rows(self) -> int:
        return sum(split.train_size for split in self.splits)


def _tested_by(splitter: Splitter, splits: list[Split]) -> TestedBy:
    """One split, or splits of single rows, have no spread over folds to speak of."""
    too_few = len(splits) == 1 or all(len(split.test) == 1 for split in splits)
    return "rows" if splitter.tested_by == "folds" and too_few else splitter.tested_by


def _alerts(task: Task, splitter: Splitter, splits: list[Split]) -> list[str]:
    dataset = task.dataset
    if not task.supervised:
        return []
    if splitter.tested_by == "nothing":
        return [
            f"splitter={splitter.method} tests on the training rows, "
            "so these figures say nothing about new data."
        ]
    rare = splitter.alerts(dataset.classes, dataset.class_counts) if task.target_kind == "classes" else []
    return [*rare, *datasets.split_alerts(dataset, splits)]
