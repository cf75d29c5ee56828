"""Signs that results on these splits of the data would mislead."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from prexp.core.dataset import GAP, Dataset, Graph, Inputs
from prexp.core.errors import counted, listing
from prexp.core.split import Split
from prexp.datasets.advice import setting
from prexp.datasets.columns.encoding import with_role

_BIRTH = re.compile(r"(?i)birth|born|(\b|_)dob(\b|_)|出生|生日")
_FEWEST_DATES = 10
_MOST_DATED_SPLITS = 20


def split_alerts(dataset: Dataset, splits: Sequence[Split]) -> list[str]:
    """Alerts on shared rows, shared subjects, classes that cannot be learnt, and dates out of order."""
    held_out = _held_out(splits)
    if not held_out:
        return []
    alerts = [
        _shared_rows_alert(dataset, held_out),
        *_subject_alerts(dataset, held_out),
        _unlearnt_class_alert(dataset, held_out),
        _date_alert(dataset, held_out) if dataset.times is None else _time_alert(dataset, held_out),
    ]
    return [alert for alert in alerts if alert]


def _held_out(splits: Sequence[Split]) -> list[Split]:
    """Without those that are fitted and judged on the same rows by design."""
    return [split for split in splits if split.pool is not split.test and len(split.test)]


def _is_predefined(dataset: Dataset, splits: Sequence[Split]) -> bool:
    start = dataset.test_start
    return start is not None and all(split.test.min() >= start > split.pool.max() for split in splits)


def _training_counts(kinds: np.ndarray, splits: Sequence[Split]) -> Iterator[tuple[Split, np.ndarray]]:
    """For each test row, how many training rows are of its kind. Splits that share a pool count it once."""
    size = kinds.max() + 1
    pool = None
    for split in splits:
        if split.pool is not pool:
            pool = split.pool
            pooled = kinds[pool]
            counts = np.bincount(pooled[pooled != GAP], minlength=size + 1)  # the last is for GAP
        tested = kinds[split.test]
        in_training = counts[tested]
        if split.pool_holds_test and len(tested) == 1:
            in_training -= 1
        elif split.pool_holds_test:
            in_training -= np.bincount(tested + 1)[tested + 1]
        yield split, in_training


def _shared(kinds: np.ndarray, splits: Sequence[Split]) -> tuple[int, int]:
    """How many test rows have a training row of their kind, and how many test rows there are."""
    tested = np.zeros(len(kinds), bool)
    shared = np.zeros(len(kinds), bool)
    for split, in_training in _training_counts(kinds, splits):
        tested[split.test] = True
        shared[split.test[in_training > 0]] = True
    return int(shared.sum()), int(tested.sum())


def _shared_rows_alert(dataset: Dataset, splits: Sequence[Split]) -> str | None:
    """Says how many test rows have the very inputs of a training row. A single pair of twins is chance."""
    distinct, kinds = np.unique(_fingerprints(dataset.inputs), return_inverse=True)
    if len(distinct) == len(dataset) or _are_alike_by_chance(kinds, dataset):
        return None
    count, total = _shared(kinds, _held_out(splits))
    if count <= 2 and count <= total / 50:
        return None
    return (
        f"{count:,} of {counted(total, 'test row')} ({count / total:.1%}) have the same inputs as a training "
        "row. If they are copies, the results look too good: remove them, or join them by dataset.group."
    )


def _are_alike_by_chance(kinds: np.ndarray, dataset: Dataset) -> bool:
    """Copies also share their target. Rows that are merely alike often have a twin with another."""
    targets = dataset.targets.reshape(len(dataset), -1)[dataset.labelled]
    kinds = kinds[dataset.labelled]
    member = np.empty(len(dataset), int)
    member[kinds] = np.arange(len(kinds))
    is_mixed = np.bincount(kinds, (targets != targets[member[kinds]]).any(axis=1)) > 0
    sizes = np.bincount(kinds)
    return bool(sizes[is_mixed].sum() > sizes[sizes > 1].sum() / 5)


def _fingerprints(inputs: Inputs) -> np.ndarray:
    from prexp.core.matrices import row_fingerprints

    parts = [row_fingerprints(matrix) for matrix in (inputs.numbers, inputs.categories) if matrix.shape[1]]
    objects = list(inputs.texts.T)
    if inputs.structures is not None:
        objects.append(inputs.structures)
    for column in objects:
        hashes = [hash(item if isinstance(item, str | Graph) else item.tobytes()) for item in column]
        parts.append(np.array(hashes, np.int64).view(np.uint64))
    prints = np.zeros(len(inputs), np.uint64)
    for part in parts:
        prints = prints * np.uint64(0x9E3779B97F4A7C15) + part
    return prints


def _subject_alerts(dataset: Dataset, splits: Sequence[Split]) -> Iterator[str]:
    for subjects in dataset.subjects:
        count, total = _shared(subjects.codes, splits)
        if count <= total / 50:
            continue
        cure = subjects.cure
        if _is_predefined(dataset, splits):
            cure = "Keep each subject's rows in one of the two files."
        yield (
            f"{subjects.finding} {count:,} of {counted(total, 'test row')} have a subject that is also among "
            f"the training rows, so the results look too good for new subjects. {cure}"
        )


def _unlearnt_class_alert(dataset: Dataset, splits: Sequence[Split]) -> str | None:
    if not dataset.classes or dataset.targets.ndim > 1:
        return None
    lacking: set[int] = set()
    affected = 0
    for split, in_training in _training_counts(dataset.targets, splits):
        unlearnt = set(dataset.targets[split.test[in_training == 0]].tolist()) - {GAP}
        lacking |= unlearnt
        affected += bool(unlearnt)
    if not lacking:
        return None
    names = listing(f"'{dataset.classes[code]}'" for code in sorted(lacking))
    subject = f"The classes {names} have" if len(lacking) > 1 else f"The class {names} has"
    where = f" in {affected:,} of {len(splits):,} splits" if len(splits) > 1 else ""
    return (
        f"{subject} test rows but no training row{where}, so no method can get those rows right. "
        f"{_class_cure(dataset, splits, lacking)}"
    )


def _class_cure(dataset: Dataset, splits: Sequence[Split], lacking: set[int]) -> str:
    if _is_predefined(dataset, splits):
        return "Add such rows to the training file, or remove them from the test file."
    if splits[0].scope.times is not None:
        return (
            "If the class is not new, give the folds a longer past: fewer splitter.folds, or a longer window."
        )
    if splits[0].name:
        return "Each class needs rows under at least two values of splitter.column."
    units = np.arange(len(dataset)) if dataset.groups is None else dataset.groups
    if any(len(np.unique(units[dataset.targets == code])) < 2 for code in lacking):
        unit = "rows" if dataset.groups is None else "groups"
        return f"A class needs at least two {unit}: add more, or remove the class."
    return "Spread each class over the splits with splitter=kfold splitter.shuffle=true."


def _time_alert(dataset: Dataset, splits: Sequence[Split]) -> str | None:
    times = dataset.times
    assert times is not None
    some = splits[:: max(1, len(splits) // _MOST_DATED_SPLITS)]
    if all(times[split.train].max() <= times[split.test].min() for split in some):
        return None
    cure = "put the latest rows in the test file" if _is_predefined(dataset, splits) else "use splitter=time"
    return (
        "This splitter does not follow dataset.time, so the model learns from rows that are later than those "
        f"it is tested on. If it is meant for later rows, the results may look too good: {cure}."
    )


def _date_alert(dataset: Dataset, splits: Sequence[Split]) -> str | None:
    """Silent if the splits follow any one column of dates. A date of birth does not date a row."""
    numbers = dataset.inputs.numbers
    if not isinstance(numbers, np.ndarray):
        return None
    some = splits[:: max(1, len(splits) // _MOST_DATED_SPLITS)]
    names = []
    for index, column in enumerate(with_role(dataset.columns, "number", "date")):
        if column.role != "date" or _BIRTH.search(column.name):
            continue
        days = numbers[:, index]
        known = days[~np.isnan(days)]
        if len(known) < len(days) / 2 or len(np.unique(known)) < _FEWEST_DATES:
            continue
        if np.mean([_is_interleaved(days, split) for split in some]) <= 0.5:
            return None
        names.append(column.name)
    if not names:
        return None
    cure = f"use splitter=time {setting('dataset.time', names[0])}"
    if _is_predefined(dataset, splits):
        cure = "put the latest rows in the test file"
    return (
        f"By the dates in '{names[0]}', test rows lie among the training rows, so the model learns from "
        f"their future. If it is meant for later rows, the results may look too good: {cure}."
    )


def _is_interleaved(days: np.ndarray, split: Split) -> bool:
    """Whether most training rows lie within the time of the test rows; for a few test rows, the reverse."""
    inner, outer = days[split.train], days[split.test]
    if len(outer) < _FEWEST_DATES:
        inner, outer = outer, inner
    inner, outer = inner[~np.isnan(inner)], outer[~np.isnan(outer)]
    if not len(inner) or not len(outer):
        return False
    return bool(np.mean((outer.min() < inner) & (inner < outer.max())) > 0.5)
