"""What a splitter is given, and what it must say of itself."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from prexp.core import limits, schema
from prexp.core.dataset import Dataset, Levels
from prexp.core.digests import derived_seed
from prexp.core.errors import UsageError, counted, listing
from prexp.core.record import TestedBy
from prexp.core.split import ANY_ROW, Scope, Split
from prexp.splitters.allocation import balanced_order


@dataclass(frozen=True)
class Population:
    """The rows to divide. All the other fields cover the whole data set."""

    rows: np.ndarray  # a bootstrap sample repeats some
    strata: np.ndarray
    groups: np.ndarray | None = None
    test_start: int | None = None
    targets: np.ndarray | None = None
    table: Callable[[np.ndarray], object] | None = None  # gives the inputs of some rows
    times: np.ndarray | None = None
    parts: Mapping[str, Levels] = field(default_factory=dict)

    @classmethod
    def of(
        cls, dataset: Dataset, rows: np.ndarray, strata: np.ndarray, table: Callable[[np.ndarray], object]
    ) -> "Population":
        return cls(
            rows,
            strata,
            dataset.groups,
            dataset.test_start,
            dataset.targets,
            table,
            dataset.times,
            dataset.parts,
        )

    @cached_property
    def has_copies(self) -> bool:
        return bool(len(self.rows)) and np.bincount(self.rows).max() > 1

    @cached_property
    def units(self) -> np.ndarray | None:
        """What must stay on one side: a group, or the copies of one row."""
        if self.groups is not None:
            return self.groups[self.rows]
        return self.rows if self.has_copies else None

    @property
    def unit_count(self) -> int:
        return len(self.rows) if self.units is None else len(np.unique(self.units))

    @property
    def unit_name(self) -> str:
        return "rows" if self.groups is None else "groups"

    def strata_of_rows(self, stratify: bool) -> np.ndarray:
        return self.strata[self.rows] if stratify else np.zeros(len(self.rows), int)

    def apart_from(self, test: np.ndarray, scope: Scope) -> np.ndarray:
        """The positions that the scope admits, without the groups that are tested."""
        admitted = scope.admits(self.rows)
        if self.units is not None:
            admitted &= ~np.isin(self.units, self.units[test])
        return np.flatnonzero(admitted)

    def can_train(self, positions: np.ndarray | None) -> bool:
        """Whether these have two rows, and two classes if there are classes. None is taken to have."""
        if positions is None:
            return True
        if len(positions) < 2:
            return False
        strata = self.strata[self.rows]
        return strata.ndim > 1 or bool(np.ptp(strata[positions]) or not np.ptp(strata))


class Parts(NamedTuple):
    """Positions among a population's rows."""

    test: np.ndarray
    train: np.ndarray | None = None  # None: all the others
    name: str = ""
    scope: Scope = ANY_ROW


class Splitter(schema.Splitter):
    """A subclass's fields are its config keys. It need define only `method` and `divide`."""

    method: str
    key: str = "splitter"  # the config path to name in messages

    # What a test of two jobs can take as its sample: each split's figure, or each row's loss.
    tested_by: ClassVar[TestedBy] = "folds"
    takes_test_file: ClassVar[bool] = False  # which then no model may learn from
    can_be_inner: ClassVar[bool] = True

    def divide(self, population: Population, seed: int) -> Iterator[Parts]:
        """The parts of each split. No unit of the population may be in both."""
        raise NotImplementedError

    @property
    def shuffles(self) -> bool:
        """Whether the order of the rows means nothing to it."""
        return False

    @property
    def is_inner(self) -> bool:
        """Whether it divides a training part again."""
        return self.key != "splitter"

    def final_scope(self, population: Population) -> Scope:
        """The rows from which a model for new data learns."""
        return ANY_ROW

    def inner(self, folds: int, population: Population) -> "Splitter":
        """The splitter that divides a training part again, for calibration and thresholds."""
        from prexp.splitters.kfold import KFold

        return KFold(folds=min(folds, population.unit_count), key="calibration")

    def alerts(self, classes: tuple[str, ...], counts: np.ndarray) -> list[str]:
        """What may mislead about splitting classes of these sizes in this way."""
        return too_few_rows(classes, counts, 2, "part")

    def splits(self, population: Population, seed: int) -> list[Split]:
        if population.unit_count < 2 and self.tested_by != "nothing":
            raise UsageError(
                f"{self.key}: a split needs at least 2 {population.unit_name}, "
                f"and there is {population.unit_count}. Bring more data."
            )
        rows, pool, splits = population.rows, np.sort(population.rows), []
        for number, (test, train, name, scope) in enumerate(self.divide(population, seed)):
            self.check_count(number + 1)
            own_seed, test_rows = derived_seed(seed, number), np.sort(rows[test])
            if train is not None:
                split = Split(own_seed, test_rows, np.sort(rows[train]))
            elif population.has_copies:
                split = Split(own_seed, test_rows, np.sort(np.delete(rows, test)))
            else:
                split = Split(own_seed, test_rows, pool, pool_holds_test=True)
            splits.append(replace(split, name=name, scope=scope))
        return splits

    def check_count(self, count: int) -> None:
        if count > limits.SPLITS:
            raise UsageError(
                f"{self.key} makes {count:,} splits or more, past the limit of {limits.SPLITS:,}. "
                "Use fewer folds."
            )


def too_few_rows(classes: tuple[str, ...], counts: np.ndarray, needed: int, part: str) -> list[str]:
    rare = [f"'{classes[code]}' ({counted(counts[code], 'row')})" for code in np.flatnonzero(counts < needed)]
    return [f"Too few rows to be in every {part}: class {listing(rare)}."] if rare else []


def with_unlabelled(
    split: Split,
    population: Population,
    spare: np.ndarray,
    train_share: float = 1.0,
    hidden: float = 0.0,
    ranks: Callable[[], np.ndarray] | None = None,
) -> Split:
    """Cuts the training part to a share, hides some of its labels, and adds the spare unlabelled rows.

    By time, the share is the latest rows, and `ranks` gives an order to the rows of one time.
    """
    spare = spare[split.scope.admits(spare)]
    if population.groups is not None:
        spare = spare[~np.isin(population.groups[spare], population.groups[split.test])]
    if train_share == 1 and hidden == 0:
        return replace(split, unlabelled=spare)
    train = split.train
    kept = max(2, round(len(train) * train_share))
    if (times := split.scope.times) is not None:
        if train_share < 1:
            first = np.sort(times[train])[-kept:][0]
            train = train[times[train] >= first]
            spare = spare[times[spare] >= first]
            kept = len(train)
        if hidden and ranks:
            train = train[np.lexsort([ranks()[train], times[train]])]
    train = train[balanced_order(population.strata[train], np.random.RandomState(split.seed))]
    shown = max(2, round(kept * (1 - hidden)))
    unlabelled = np.sort(np.concatenate([spare, train[shown:kept]]))
    return replace(split, pool=np.sort(train[:shown]), pool_holds_test=False, unlabelled=unlabelled)
