"""The columns of dataset.position: the order of a group's rows, or their cells on a grid."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Column, Dataset
from prexp.core.errors import UsageError
from prexp.datasets import spelling
from prexp.datasets.columns import values
from prexp.datasets.columns.encoding import Placed
from prexp.datasets.columns.times import time_column
from prexp.datasets.sheet import Sheet, Words

_NUMBER_STYLES = ("", ".", ",")


def axes_of(columns: Sequence[Column]) -> list[Column]:
    return sorted((column for column in columns if column.axis), key=lambda column: column.axis)


def as_axis(sheet: Sheet, position: int, column: Column, axis: int, config: schema.TableData) -> Column:
    """The column with its axis, and with the style of its numbers or times."""
    cells, column = sheet.cells(position), replace(column, axis=axis)
    if column.role == "time" or not isinstance(cells, Words):
        return column
    filled = [level for level in cells.levels if level not in spelling.GAP_WORDS]
    if np.mean([spelling.is_number(level) for level in filled[:100]] or 1) > 0.5:
        return replace(column, style=values.mark_of(sheet, cells) or "")
    if len(styles := spelling.date_styles(filled)) == 1:
        return replace(column, style=styles[0])
    try:
        return replace(column, style=time_column(sheet, position, column, config).style)
    except UsageError as error:
        raise UsageError(str(error).replace("dataset.time", "dataset.position", 1)) from None


def positions_of(sheet: Sheet, columns: Sequence[Column], places: Mapping[str, int]) -> np.ndarray | None:
    """None unless the sheet has all the columns."""
    axes = axes_of(columns)
    if not axes or any(column.name not in places for column in axes):
        return None
    return np.column_stack([_axis(sheet, places[column.name], column) for column in axes])


def _axis(sheet: Sheet, position: int, column: Column) -> np.ndarray:
    role = "position" if column.style in _NUMBER_STYLES else "date"
    return values.numbers(sheet, position, replace(column, role=role)).astype(float)


def with_positions(dataset: Dataset, placed: Sequence[Placed]) -> Dataset:
    """The rows of the test file are never the context of the training file's."""
    found = [positions_of(sheet, dataset.columns, places) for sheet, places in placed]
    if not (parts := [part for part in found if part is not None]):
        return dataset
    groups = np.zeros(len(dataset), int) if dataset.groups is None else dataset.groups.astype(int)
    if dataset.test_start is not None:
        groups[dataset.test_start :] += groups.max() + 1
    for (sheet, _), own, own_groups in zip(placed, parts, np.split(groups, [len(parts[0])]), strict=False):
        check_places(own, own_groups, sheet.source)
    return replace(dataset, inputs=replace(dataset.inputs, positions=np.concatenate(parts), groups=groups))


def check_places(positions: np.ndarray, groups: np.ndarray, source: str) -> None:
    """Each row needs a place of its own in its group."""
    opening = f"dataset.position: in {source},"
    if (empty := np.isnan(positions).any(axis=1)).any():
        raise UsageError(f"{opening} data row {empty.argmax() + 1:,} has no position. Give every row one.")
    if positions.shape[1] == 2 and (between := (positions % 1 != 0).any(axis=1)).any():
        raise UsageError(
            f"{opening} data row {between.argmax() + 1:,} lies between the cells of the grid. "
            "Number the cells with whole numbers: 0, 1, 2, ..."
        )
    places = np.column_stack([positions, groups])
    order = np.lexsort(places.T)
    if (same := (np.diff(places[order], axis=0) == 0).all(axis=1)).any():
        first, other = order[same.argmax() : same.argmax() + 2] + 1
        raise UsageError(
            f"{opening} data rows {first:,} and {other:,} have the same position. If they belong to "
            "different words, recordings or images, name the column that tells them apart in dataset.group."
        )
