"""Signs that results on this data would mislead."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from prexp.core.dataset import Column, Dataset, Graph, Inputs
from prexp.core.errors import UsageError, counted
from prexp.core.split import Split
from prexp.datasets.encoding import with_role
from prexp.datasets.sheet import Sheet, Words

_SUBJECT_NAME = re.compile(
    r"(?i)(subject|subj|patient|participant|person|speaker|writer|author|user|customer|client|animal|donor|session)"
    r"[\W_]?(id|no|nr|num|number|name|code|#)?|(病人|患者|受试者|被试|用户)(id|编号|号)?"
)
_NUMBERED = re.compile(r"(.*\d.*)[_-]\d+")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|average|mean|合计|总计|平均)[:：]?")
_SAMPLE_CELLS = 4_000_000
_FEWEST_ROWS = 5


def refuse_total_row(sheet: Sheet) -> None:
    cells = sheet.cells(0) if 0 in sheet.columns else None
    if isinstance(cells, Words):
        last = cells.codes[-1]
        if _TOTAL.fullmatch(cells.levels[last]) and cells.counts[last] == 1:
            raise UsageError(
                f"{sheet.where(0, sheet.rows)}: '{cells.levels[last]}' marks a row of totals, "
                "which is no example. Remove that row."
            )


def copy_alerts(dataset: Dataset) -> list[str]:
    inputs, rows = dataset.inputs, np.flatnonzero(dataset.labelled)
    copies: dict[str, None] = {}
    # Among thousands of words and many rare labels, some word and some label always go together.
    by_chance = dataset.targets.ndim == 2 and not isinstance(inputs.numbers, np.ndarray)
    if len(rows) >= 2 * _FEWEST_ROWS and not by_chance:
        for matrix, roles in ((inputs.numbers, ("number", "date")), (inputs.categories, ("category",))):
            names = [column.name for column in with_role(dataset.columns, *roles)]
            for target in dataset.targets.reshape(len(dataset), -1).T if names else ():
                copies |= dict.fromkeys(names[index] for index in _copies(matrix, rows, target))
    return [
        f"The column '{name}' copies the target, so the results will look too good. "
        f"Leave it out with dataset.drop=[{name}]."
        for name in list(copies)[:5]
    ]


def _copies(matrix: Any, rows: np.ndarray, target: np.ndarray) -> Iterator[int]:
    """A small sample finds the suspects, and all the rows confirm them."""
    if target.dtype.kind == "f":
        agreement, sample = _correlation, rows[:: max(1, len(rows) // 200)]
    else:
        order = rows[np.argsort(target[rows], kind="stable")]
        classes = [
            part
            for part in np.split(order, np.flatnonzero(np.diff(target[order])) + 1)
            if len(part) >= _FEWEST_ROWS
        ]
        if len(classes) < 2:
            return
        agreement, rows = _one_value_a_class, np.concatenate(classes)
        sample = np.concatenate([part[:: max(1, len(part) // 20)] for part in classes])
    drawn, step = matrix[sample], max(1, _SAMPLE_CELLS // len(sample))
    filled = np.arange(matrix.shape[1]) if isinstance(drawn, np.ndarray) else np.unique(drawn.indices)
    for start in range(0, len(filled), step):
        indices = filled[start : start + step]
        for index in indices[agreement(_array(drawn[:, indices]), target[sample]) > 0.75]:
            if agreement(_array(matrix[:, [index]])[rows], target[rows])[0] > 0.97:
                yield int(index)


def _array(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _one_value_a_class(matrix: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For each column, the least share of a class's rows that have a value of that class's own."""
    parts = np.split(matrix, np.flatnonzero(np.diff(target)) + 1)
    usual = np.array([np.sort(part, axis=0)[len(part) // 2] for part in parts])
    shares = [(part == value).mean(axis=0) for part, value in zip(parts, usual, strict=True)]
    return np.min(shares, axis=0) * (np.diff(np.sort(usual, axis=0), axis=0) > 0).all(axis=0)


def _correlation(matrix: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Raised to a high power, so that only a copy in other units comes near 1."""
    with np.errstate(all="ignore"):
        centred, deviations = matrix - matrix.mean(axis=0), target - target.mean()
        scale = np.linalg.norm(centred, axis=0) * np.linalg.norm(deviations)
        return np.nan_to_num(np.abs(deviations @ centred) / scale) ** 1000


def subject_alerts(sheet: Sheet, columns: Sequence[Column]) -> list[str]:
    alerts = []
    for position, column in enumerate(columns[: len(sheet.names)]):
        if not (column.role == "identifier" or (column.is_input and _SUBJECT_NAME.fullmatch(column.name))):
            continue
        cells = sheet.cells(position)
        levels = np.unique(cells) if isinstance(cells, np.ndarray) else cells.levels
        count, cure = len(levels), f"dataset.group={column.name}"
        if count == sheet.rows and isinstance(levels, list) and _NUMBERED.fullmatch(levels[0]):
            count = len({match[1] if (match := _NUMBERED.fullmatch(level)) else level for level in levels})
            cure += " and dataset.group_pattern to the subject's part, such as '(.+)[_-]'"
        if 3 <= count <= sheet.rows * 2 / 3:
            alerts.append(
                f"The column '{column.name}' looks like a subject id: {count:,} values in {sheet.rows:,} "
                f"rows. A subject on both sides of a split makes results look too good. Set {cure}."
            )
    return alerts


def shared_rows_alert(dataset: Dataset, splits: list[Split]) -> str | None:
    """Says how many test rows have the very inputs of a training row. A single pair of twins is chance."""
    _, kinds, sizes = np.unique(_fingerprints(dataset.inputs), return_inverse=True, return_counts=True)
    if len(sizes) == len(dataset):
        return None
    tested, shared = np.zeros((2, len(dataset)), bool)
    pool, counts = None, sizes
    for split in splits:
        if split.pool is split.test:  # fitted and judged on all the rows by design
            continue
        tested[split.test] = True
        suspects = split.test[sizes[kinds[split.test]] > 1]
        if not len(suspects):
            continue
        if split.pool is not pool:
            pool, counts = split.pool, np.bincount(kinds[split.pool], minlength=len(sizes))
        in_training = counts[kinds[suspects]]
        if split.pool_holds_test:
            _, places, repeats = np.unique(kinds[suspects], return_inverse=True, return_counts=True)
            in_training -= repeats[places]
        shared[suspects[in_training > 0]] = True
    count, total = int(shared.sum()), int(tested.sum())
    if count <= 2 and count <= total / 50:
        return None
    return (
        f"{count:,} of {counted(total, 'test row')} ({count / total:.1%}) have the same inputs as a training "
        "row. If they are copies, the results look too good: remove them, or join them by dataset.group."
    )


def _fingerprints(inputs: Inputs) -> np.ndarray:
    from prexp.core.matrices import row_fingerprints

    prints = np.zeros(len(inputs), np.uint64)
    parts = [row_fingerprints(matrix) for matrix in (inputs.numbers, inputs.categories) if matrix.shape[1]]
    for column in (*inputs.texts.T, *([] if inputs.structures is None else [inputs.structures])):
        hashes = [hash(item if isinstance(item, str | Graph) else item.tobytes()) for item in column]
        parts.append(np.array(hashes, np.int64).view(np.uint64))
    for part in parts:
        prints = prints * np.uint64(0x9E3779B97F4A7C15) + part
    return prints
