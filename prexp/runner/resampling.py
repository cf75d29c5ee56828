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
from prexp.splitters import Population, Splitter, with_unlabelled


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
        splits = [as_trained(split, task, population, splitter, hidden) for split in whole]
        sizes = np.array([len(split.test) for split in splits])
        own_pools = [split.pool for split in splits if not split.pool_holds_test]
        facts = SplitFacts(
            digest=digest(np.concatenate([split.test for split in splits]), sizes),
            training_digest=digest(population.rows, own_pools),
            method=splitter.method,
            count=len(splits),
            tested_by=_tested_by(splitter, splits),
            test_to_train=sizes.mean() / np.mean([_distinct_training_rows(split) for split in splits]),
            names=[split.name for split in splits if split.name],
        )
        return cls(
            splitter, splits, facts, [*_alerts(task, splitter, splits), *_lost_rows(whole, population)]
        )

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


def as_trained(split: Split, task: Task, population: Population, splitter: Splitter, hidden: float) -> Split:
    """The split with its share of the training rows, and with the unlabelled rows that it may use."""
    return with_unlabelled(
        split, population, task.spare_rows, splitter.train_share, hidden, lambda: task.content_ranks
    )


def _distinct_training_rows(split: Split) -> int:
    if split.pool_holds_test:
        return split.train_size
    return 1 + int(np.count_nonzero(np.diff(split.pool)))  # it is sorted, and a bootstrap has copies


def _lost_rows(splits: list[Split], population: Population) -> list[str]:
    """An alert where a time or a site gives the test rows, and their groups cost many training rows."""
    if population.groups is None or not splits[0].name:
        return []
    admitted = sum(np.count_nonzero(split.scope.admits(population.rows)) for split in splits)
    lost = 1 - sum(split.train_size for split in splits) / admitted
    if lost < 0.1:
        return []
    return [
        f"{lost:.0%} of the training rows are left out, since their group is also tested, so the figures may "
        "be too low. If the model is meant for known groups too, move dataset.group to dataset.drop."
    ]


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
