"""The splitting methods. Each works on positions in a population, and honours its groups."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from sklearn import model_selection

from prexp.core import limits, schema
from prexp.core.digests import derived_seed
from prexp.core.errors import UsageError
from prexp.core.split import Split
from prexp.splitters.allocation import allocate, balanced_order


@dataclass(frozen=True)
class Population:
    """The rows to divide. `strata` and `groups` cover the whole data set."""

    rows: np.ndarray  # ascending; a bootstrap sample repeats some
    strata: np.ndarray
    groups: np.ndarray | None = None
    test_start: int | None = None

    @property
    def units(self) -> np.ndarray | None:
        """What must stay on one side: a group, or the copies of one row."""
        if self.groups is not None:
            return self.groups[self.rows]
        return self.rows if (np.diff(self.rows) == 0).any() else None

    @property
    def unit_count(self) -> int:
        return len(self.rows) if self.units is None else len(np.unique(self.units))


def make_splits(
    config: schema.SplitterConfig, population: Population, seed: int, key: str = "splitter"
) -> list[Split]:
    """`key` is the config path to name in messages."""
    rows, units = population.rows, population.units
    strata = population.strata[rows] if getattr(config, "stratify", False) else np.zeros(len(rows), int)
    _check_size(config, population, key)
    if isinstance(config, schema.Bootstrap):
        pairs = [(rows[train], rows[test]) for train, test in _bootstrap(config, strata, units, seed)]
        return [Split(derived_seed(seed, i), test, train) for i, (train, test) in enumerate(pairs)]
    if config.method == "whole":
        return [Split(derived_seed(seed, 0), rows, rows)]
    if isinstance(config, schema.KFold):
        tests = _folds(config, strata, units, seed)
    elif isinstance(config, schema.Holdout | schema.Subsample):
        tests = _holdouts(config, strata, units, seed, key)
    elif config.method == "loo":
        tests = _members(np.arange(len(rows)) if units is None else units)
    else:
        tests = iter([_predefined(population, key)])
    if (np.diff(rows) == 0).any():  # a bootstrap sample, in which a row's number is not its position
        return [
            Split(derived_seed(seed, i), rows[test], np.delete(rows, test)) for i, test in enumerate(tests)
        ]
    return [Split(derived_seed(seed, i), rows[test], rows, True) for i, test in enumerate(tests)]


def with_unlabelled(
    split: Split, population: Population, spare: np.ndarray, train_share: float = 1.0, hidden: float = 0.0
) -> Split:
    """Cuts the training part to a share, hides some of its labels, and adds the spare unlabelled rows."""
    if population.groups is not None:
        spare = spare[~np.isin(population.groups[spare], population.groups[split.test])]
    if train_share == 1 and hidden == 0:
        return replace(split, unlabelled=spare)
    train = split.train
    train = train[balanced_order(population.strata[train], np.random.RandomState(split.seed))]
    kept = max(2, round(len(train) * train_share))
    shown = max(2, round(kept * (1 - hidden)))
    unlabelled = np.sort(np.concatenate([spare, train[shown:kept]]))
    return Split(split.seed, split.test, np.sort(train[:shown]), unlabelled=unlabelled)


def _check_size(config: schema.SplitterConfig, population: Population, key: str) -> None:
    units, noun = population.unit_count, "rows" if population.groups is None else "groups"
    if units < 2 and config.method != "whole":
        raise UsageError(f"{key}: a split needs at least 2 {noun}, and there is {units}. Bring more data.")
    if isinstance(config, schema.KFold) and config.folds > units:
        raise UsageError(
            f"{key}.folds={config.folds} is more than the {units:,} {noun} to divide. Use at most {units}."
        )
    count = units if config.method == "loo" else getattr(config, "folds", 1) * getattr(config, "repeats", 1)
    if count > limits.SPLITS:
        raise UsageError(
            f"{key} makes {count:,} splits, past the limit of {limits.SPLITS:,}. Use fewer folds."
        )


def _members(parts: np.ndarray) -> Iterator[np.ndarray]:
    order = np.argsort(parts, kind="stable")
    return iter(np.split(order, np.flatnonzero(np.diff(parts[order])) + 1))


def _smallest_stratum(strata: np.ndarray, units: np.ndarray | None) -> int:
    """0 where scikit-learn's splitters do not apply. Where they do, prexp gives the same splits as they."""
    if units is not None or strata.ndim > 1:
        return 0
    return int(np.unique(strata, return_counts=True)[1].min())


def _folds(
    config: schema.KFold, strata: np.ndarray, units: np.ndarray | None, seed: int
) -> Iterator[np.ndarray]:
    if _smallest_stratum(strata, units) >= config.folds:
        one_stratum = np.ptp(strata) == 0
        if config.shuffle:
            repeated = (
                model_selection.RepeatedKFold if one_stratum else model_selection.RepeatedStratifiedKFold
            )
            folds = repeated(n_splits=config.folds, n_repeats=config.repeats, random_state=seed)
        else:
            folds = model_selection.StratifiedKFold(config.folds)
        yield from (test for _, test in folds.split(strata, strata))
        return
    random = np.random.RandomState(seed) if config.shuffle else None
    for _ in range(config.repeats):
        yield from _members(allocate(strata, units, np.full(config.folds, 1 / config.folds), random))


def _holdouts(
    config: schema.Holdout | schema.Subsample,
    strata: np.ndarray,
    units: np.ndarray | None,
    seed: int,
    key: str,
) -> Iterator[np.ndarray]:
    rows, repeats = len(strata), getattr(config, "repeats", 1)
    if config.test_size > 1 and config.test_size % 1:
        raise UsageError(
            f"{key}.test_size={config.test_size:g} is neither a share below 1 nor a whole number of rows."
        )
    size = math.ceil(config.test_size * rows) if config.test_size < 1 else int(config.test_size)
    if size >= rows:
        raise UsageError(
            f"{key}.test_size={config.test_size:g} leaves none of the {rows:,} rows to train on. "
            "Give a share such as 0.3."
        )
    if not getattr(config, "shuffle", True):
        yield _last_rows(rows, size, units, key)
    elif _smallest_stratum(strata, units) >= 2 and len(np.unique(strata)) <= min(size, rows - size):
        shuffler = model_selection.StratifiedShuffleSplit if np.ptp(strata) else model_selection.ShuffleSplit
        splitter = shuffler(repeats, test_size=size, random_state=seed)
        yield from (np.sort(test) for _, test in splitter.split(strata, strata))
    else:
        random = np.random.RandomState(seed)
        for _ in range(repeats):
            yield np.flatnonzero(allocate(strata, units, np.array([rows - size, size]) / rows, random))


def _last_rows(rows: int, size: int, units: np.ndarray | None, key: str) -> np.ndarray:
    test = np.arange(rows - size, rows) if units is None else np.flatnonzero(np.isin(units, units[-size:]))
    if len(test) == rows:
        raise UsageError(f"{key}: every group has a row among the last {size:,}. Set {key}.shuffle=true.")
    return test


def _bootstrap(
    config: schema.Bootstrap, strata: np.ndarray, units: np.ndarray | None, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Draws rows or groups with replacement, within each stratum; those never drawn are the test."""
    positions = np.arange(len(strata))
    _, first, unit_of = np.unique(
        positions if units is None else units, return_index=True, return_inverse=True
    )
    pools = list(_members(strata[first] if strata.ndim == 1 else np.zeros(len(first))))
    if len(pools) == len(first):
        pools = [np.arange(len(first))]
    random = np.random.RandomState(seed)
    for _ in range(config.repeats):
        draws = np.ones(len(first), int)
        while draws.all():
            drawn = np.concatenate([random.choice(pool, len(pool)) for pool in pools])
            draws = np.bincount(drawn, minlength=len(first))
        yield np.repeat(positions, draws[unit_of]), positions[draws[unit_of] == 0]


def _predefined(population: Population, key: str) -> np.ndarray:
    if population.test_start is None:
        raise UsageError(f"{key}=predefined needs a test file. Set dataset.test_path, or use {key}=holdout.")
    is_test = population.rows >= population.test_start
    if is_test.all() or not is_test.any():
        raise UsageError("The training file and the test file must each have rows with a target.")
    if (groups := population.units) is not None and len(
        both := np.intersect1d(groups[is_test], groups[~is_test])
    ):
        raise UsageError(
            f"dataset.group: {len(both):,} groups have rows in both the training file and the test file. "
            "Move each group to one file, or unset dataset.group."
        )
    return np.flatnonzero(is_test)
