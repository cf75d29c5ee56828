"""Finds columns that alone give the answer. A small sample finds the suspects, and all rows confirm them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from prexp.core.dataset import Dataset
from prexp.datasets.advice import setting
from prexp.datasets.columns.encoding import as_dense, with_role

if TYPE_CHECKING:
    from prexp.core.matrices import Matrix

_MOST_ALERTS = 5
_SAMPLE_CELLS = 4_000_000
_FEWEST_ROWS = 5
_FEW_VALUES = 30
_FEW_ROWS = 100  # so few that a strong feature's classes may fail to overlap by luck
# The share of every class that must be right. An honest feature can come close, so it is high.
_RULE_RECALL = 0.99
_COPY_RECALL = 0.97


def giveaway_alerts(dataset: Dataset, dropped: Sequence[str]) -> list[str]:
    """An alert for each such column. `dropped` is what dataset.drop names already."""
    found: dict[str, str] = {}
    for name, how in _giveaways(dataset):
        found.setdefault(name, how)
        if len(found) == _MOST_ALERTS:
            break
    cure = setting("dataset.drop", [*dropped, *found])
    return [
        f"The column '{name}' {how}. Unless it is known before the target is, the results look too good. "
        f"Leave it out with {cure}."
        for name, how in found.items()
    ]


def _giveaways(dataset: Dataset) -> Iterator[tuple[str, str]]:
    inputs = dataset.inputs
    rows = np.flatnonzero(dataset.labelled)
    # Among thousands of words and many rare labels, some word and some label always go together.
    by_chance = dataset.targets.ndim == 2 and not isinstance(inputs.numbers, np.ndarray)
    if len(rows) < 2 * _FEWEST_ROWS or by_chance:
        return
    search = _of_values if dataset.targets.dtype.kind == "f" else _of_classes
    for matrix, roles in ((inputs.numbers, ("number", "date")), (inputs.categories, ("category",))):
        columns = with_role(dataset.columns, *roles)
        if not columns:
            continue
        for target in dataset.targets.reshape(len(dataset), -1).T:
            for index, how in search(matrix, rows, target):
                if not columns[index].subjects:  # those have an alert of their own
                    yield columns[index].name, how


def _blocks(matrix: "Matrix", rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some rows as dense blocks, each with the indices of its columns."""
    drawn = matrix[rows]
    filled = np.arange(matrix.shape[1]) if isinstance(drawn, np.ndarray) else np.unique(drawn.indices)
    step = max(1, _SAMPLE_CELLS // len(rows))
    for start in range(0, len(filled), step):
        indices = filled[start : start + step]
        yield indices, as_dense(drawn[:, indices])


def _column(matrix: "Matrix", index: int) -> np.ndarray:
    return matrix[:, index] if isinstance(matrix, np.ndarray) else matrix[:, [index]].toarray().ravel()


def _spaced(rows: np.ndarray, count: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]


def _of_values(matrix: "Matrix", rows: np.ndarray, target: np.ndarray) -> Iterator[tuple[int, str]]:
    sample = _spaced(rows, 200)
    for indices, block in _blocks(matrix, sample):
        for index in indices[_follows(block, target[sample], 0.9997, 0.9)]:
            if _follows(_column(matrix, index)[rows, None], target[rows], 0.99997, 0.99)[0]:
                yield int(index), "copies the target"


def _follows(block: np.ndarray, target: np.ndarray, correlation: float, share: float) -> np.ndarray:
    """For each column, whether it is the target in other units, or on another scale such as its logarithm."""
    with np.errstate(all="ignore"):
        centred = block - block.mean(axis=0)
        deviations = target - target.mean()
        scale = np.linalg.norm(centred, axis=0) * np.linalg.norm(deviations)
        is_linear = np.abs(deviations @ centred) / scale > correlation
    order = np.argsort(target, kind="stable")
    rises = np.sign(np.diff(target[order]))[:, None]
    if rises.sum() < _FEW_VALUES:
        return is_linear
    steps = np.sign(np.diff(block[order], axis=0))
    misses = np.minimum((steps != rises).sum(axis=0), (steps != -rises).sum(axis=0))
    return is_linear | (misses <= (1 - share) * rises.sum())


def _of_classes(matrix: "Matrix", rows: np.ndarray, target: np.ndarray) -> Iterator[tuple[int, str]]:
    order = rows[np.argsort(target[rows].astype(np.int16), kind="stable")]
    members = np.split(order, np.flatnonzero(np.diff(target[order])) + 1)
    classes = sorted((part for part in members if len(part) >= _FEWEST_ROWS), key=len, reverse=True)
    if len(classes) < 2:
        return
    samples = [_spaced(part, 300) for part in classes]
    for index in _parting(matrix, classes[0], classes[1]):
        column = _column(matrix, index)
        if _recalls(_table([column[part] for part in samples])).min() < 0.95:
            continue
        parts = [column[part] for part in classes]
        table = _table(parts)
        if not _is_beyond_chance(table, matrix.shape[1]):
            continue
        if _is_copy(parts):
            yield index, "copies the target"
        elif _recalls(table).min() >= _RULE_RECALL and (table.sum() > _FEW_ROWS or _is_stark(parts)):
            right = (_recalls(table) * table.sum(axis=0)).sum() / table.sum()
            yield index, f"alone gives the class of {right:.1%} of the rows"


def _parting(matrix: "Matrix", one: np.ndarray, other: np.ndarray) -> Iterator[int]:
    """The columns in whose order two classes seldom take turns."""
    size = min(len(one), len(other), 100)
    # The classes alternate, so that they take turns within a tie too.
    sample = np.column_stack([_spaced(one, size), _spaced(other, size)]).ravel()
    for indices, block in _blocks(matrix, sample):
        sides = np.argsort(block, axis=0, kind="stable") % 2
        turns = np.count_nonzero(np.diff(sides, axis=0), axis=0)
        yield from indices[turns <= max(2, size / 3)].tolist()


def _table(parts: list[np.ndarray]) -> np.ndarray:
    """Rows by class (across), and by value or else by the interval between the classes' ends (down)."""
    filled = [part[~np.isnan(part)] for part in parts]
    starts = ends = np.unique(np.concatenate(filled))
    if len(starts) > min(_FEW_VALUES, sum(map(len, filled)) / 5):
        # A few stray rows must not stretch a class's interval.
        ranges = [np.quantile(part, [0.004, 0.996], method="nearest") for part in filled if len(part)]
        starts, ends = np.sort(ranges, axis=0).T
    size = 2 * len(starts) + 1
    counts = [
        np.bincount(np.searchsorted(starts, part, "right") + np.searchsorted(ends, part), minlength=size)
        for part in filled
    ]
    gaps = [np.isnan(part).sum() for part in parts]  # which can tell as much as a value
    table = np.vstack([np.column_stack(counts), gaps])
    return table[table.any(axis=1)]


def _recalls(table: np.ndarray) -> np.ndarray:
    """Of the best rule that gives each cell of the table one class."""
    shares = table / table.sum(axis=0)
    return np.bincount(shares.argmax(axis=1), shares.max(axis=1), table.shape[1])


def _is_beyond_chance(table: np.ndarray, columns: int) -> bool:
    """Whether the classes hold more information than the choice of a column and of a rule could explain."""
    sizes = table.sum(axis=0)
    information = -(sizes * np.log(sizes / sizes.sum())).sum()
    return bool(information > len(table) * np.log(len(sizes)) + np.log(columns) + 4)


def _is_stark(parts: list[np.ndarray]) -> bool:
    """Whether a class has only a value or two, or the classes lie many times their spread apart."""
    if min(len(np.unique(part)) for part in parts) <= 2:
        return True
    centres = np.sort([np.nanmean(part) for part in parts])
    return bool(np.diff(centres).min() > 12 * np.mean([np.nanstd(part) for part in parts]))


def _is_copy(parts: list[np.ndarray]) -> bool:
    """Whether each class has one value of its own."""
    usual = [np.sort(part)[len(part) // 2] for part in parts]
    shares = [np.mean(part == value) for part, value in zip(parts, usual, strict=True)]
    return len(set(usual)) == len(usual) and bool(min(shares) > _COPY_RECALL)
