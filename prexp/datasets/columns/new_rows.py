"""New data, read by the description of a model's training data."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from prexp.core.dataset import Column, Inputs, Levels
from prexp.datasets import naming
from prexp.datasets.columns import identifiers, raw, structures, values
from prexp.datasets.columns.assembly import sheet_inputs
from prexp.datasets.columns.encoding import Placed, located, with_role
from prexp.datasets.columns.positions import axes_of, positions_of
from prexp.datasets.sheet import STRUCTURE, Sheet


class NewRows(NamedTuple):
    """What a model is given, and the columns that go with its answers."""

    inputs: Inputs
    carried: dict[str, Levels]  # as they are written, by the file's names for them


def new_inputs(sheet: Sheet, columns: Sequence[Column], image_shape: tuple[int, ...] | None) -> Inputs:
    """Inputs as a trained model's description calls for them. The target may be absent."""
    sheet, places = _located(sheet, columns)
    return _inputs(_with_structures(sheet, columns, places, []), columns, places, image_shape)


def new_rows(
    sheet: Sheet, columns: Sequence[Column], image_shape: tuple[int, ...] | None, keep: Sequence[str]
) -> NewRows:
    """The inputs, with the columns that identify the rows and those that `keep` names."""
    sheet, places = _located(sheet, columns)
    kept = [position for name in keep for position in naming.find(name, sheet, "--keep")]
    carried = sorted({*_identifying(sheet, columns, places), *kept})
    sheet = _with_structures(sheet, columns, places, carried)
    written = sheet.written(carried)
    return NewRows(
        _inputs(sheet, columns, places, image_shape),
        {sheet.names[position]: written[position].as_levels() for position in carried},
    )


def _located(sheet: Sheet, columns: Sequence[Column]) -> Placed:
    tabular = [column for column in columns if column.role not in structures.KINDS]
    needed = [column for column in tabular if column.is_input or column.cost_names]
    if _is_long_table(sheet, columns):
        needed = list(dict.fromkeys([*naming.long_table(columns), *needed]))
    sheet, places = located(sheet, tabular, needed) if needed else (sheet, {})
    for column in [*with_role(columns, "group"), *axes_of(columns)]:
        for position, name in enumerate(sheet.names):
            if naming.folded(name) == naming.folded(column.name) and sheet.named:
                places.setdefault(column.name, position)
    return sheet, places


def _is_long_table(sheet: Sheet, columns: Sequence[Column]) -> bool:
    return bool(naming.long_table(columns)) and sheet.structures is None and STRUCTURE not in sheet.names


def _identifying(sheet: Sheet, columns: Sequence[Column], places: dict[str, int]) -> list[int]:
    """Those that identified the training rows, and any unused column with the name of an id."""
    by_name = {naming.folded(column.name): column for column in columns}
    by_place = {places[column.name]: column for column in columns if column.name in places}
    is_long = _is_long_table(sheet, columns)
    # In a long table, the others name the steps of a sequence.
    roles = (
        ("sequence id", "group") if is_long else ("sequence id", "group", "identifier", "time", "position")
    )
    positions = []
    for position in sheet.columns:
        name = sheet.names[position]
        column = by_place.get(position) or by_name.get(naming.folded(name))
        is_unused = column is None or column.role == "dropped"
        seems_an_id = is_unused and not is_long and identifiers.is_named_as_id(name)
        if seems_an_id or (column and column.role in roles):
            positions.append(position)
    return positions


def _with_structures(
    sheet: Sheet, columns: Sequence[Column], places: dict[str, int], carried: Sequence[int]
) -> Sheet:
    if _is_long_table(sheet, columns):
        amounts = [places[column.name] for column in columns if column.cost_names]
        described = [*naming.long_table(columns), *with_role(columns, "group")]
        return structures.gathered(sheet, described, places, [*amounts, *carried])
    if STRUCTURE in sheet.names and any(column.role in structures.KINDS for column in columns):
        items = structures.from_json(sheet.words(sheet.names.index(STRUCTURE)), sheet.source)
        return replace(sheet, structures=items)
    return sheet


def _inputs(
    sheet: Sheet, columns: Sequence[Column], places: dict[str, int], image_shape: tuple[int, ...] | None
) -> Inputs:
    inputs = raw.with_frame(sheet_inputs(sheet, columns, places, image_shape), [(sheet, places)], columns)
    for column in with_role(columns, "group"):
        if column.name in places:
            inputs = replace(inputs, groups=_groups(sheet, places[column.name], column))
    return replace(inputs, positions=positions_of(sheet, columns, places))


def _groups(sheet: Sheet, position: int, column: Column) -> np.ndarray:
    """Most models need no groups, so nothing is refused: a row without one is a group of its own."""
    pattern = re.compile(column.style or "(?s).+")

    def named(level: str) -> str:
        match = pattern.search(level)
        return match[1 if pattern.groups else 0] if match else level

    words = sheet.words(position)
    is_alone = values.gap_levels(words, ("", "?"), column.gap_words)[words.codes]
    groups = words.renamed(named)
    codes = np.where(is_alone, len(groups.levels) + np.arange(sheet.rows), groups.codes)
    return np.unique(codes, return_inverse=True)[1]
