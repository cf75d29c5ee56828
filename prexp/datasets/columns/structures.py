"""Sequences and graphs: their description, their JSON form, and sequences kept in a long table."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from prexp.core.dataset import Column, Graph, object_array
from prexp.core.errors import UsageError, counted, listing
from prexp.datasets.columns import values
from prexp.datasets.columns.encoding import number_matrix, with_role
from prexp.datasets.columns.times import times_of
from prexp.datasets.sheet import STRUCTURE, Sheet, Words, held, numbered

KINDS = ("sequence", "graph")


def structure_column(example: Graph | np.ndarray) -> Column:
    """A sequence's levels stand for its channels."""
    if isinstance(example, Graph):
        return Column(STRUCTURE, "graph")
    return Column(STRUCTURE, "sequence", tuple(numbered(example.shape[1])))


def check_structures(structures: np.ndarray, column: Column, source: str) -> None:
    for row, item in enumerate(structures, 1):
        found = structure_column(item)
        if (found.role, len(found.levels)) != (column.role, len(column.levels)):
            raise UsageError(
                f"{source}, data row {row} is {_worded(found)}, but {_worded(column)} is needed."
            )


def _worded(column: Column) -> str:
    return "a graph" if column.role == "graph" else f"a sequence of {counted(len(column.levels), 'channel')}"


def to_json(item: Graph | np.ndarray) -> str:
    return json.dumps(item._asdict() if isinstance(item, Graph) else item.tolist(), ensure_ascii=False)


def from_json(words: Words, source: str) -> np.ndarray:
    items = []
    for row, text in enumerate(words.spread(words.levels, object), 1):
        try:
            items.append(_parsed(json.loads(text)))
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise UsageError(
                f"{source}, data row {row}: '{values.shortened(text)}' is neither a sequence, such as "
                '[[0.1, 2], [0.3, 1]], nor a graph, such as {"labels": ["C", "O"], "edges": [[0, 1]]}.'
            ) from error
    return object_array(items)


def _parsed(given: object) -> Graph | np.ndarray:
    if isinstance(given, dict):
        return graph_of(given["labels"], given["edges"])
    steps = np.array(given, float)
    return completed(steps.reshape(len(steps), -1))


def graph_of(labels: Sequence[object], edges: Iterable[Sequence[int]]) -> Graph:
    pairs = sorted({(int(min(one, other)), int(max(one, other))) for one, other in edges})
    if any(one < 0 or other >= len(labels) for one, other in pairs):
        raise ValueError("an edge leads to a node that is not in its graph")
    return Graph(tuple(map(str, labels)), tuple(pairs))


def completed(steps: np.ndarray) -> np.ndarray:
    """Without the padding at its end, and with other gaps interpolated in time."""
    known = ~np.isnan(steps)
    if not known.any(axis=0).all() or np.isinf(steps).any():
        raise ValueError("a channel has no value, or an infinite one")
    times = np.arange(np.flatnonzero(known.any(axis=1))[-1] + 1)
    channels = zip(steps.T, known.T, strict=True)
    return np.column_stack([np.interp(times, np.flatnonzero(has), channel[has]) for channel, has in channels])


def long_table_columns(sheet: Sheet, columns: list[Column]) -> list[Column]:
    if others := [column.name for column in with_role(columns, "category", "date", "text")]:
        raise UsageError(
            f"{sheet.source}: the channels of a sequence must be numbers, unlike {listing(others)}. "
            "Name such a column in dataset.time, dataset.group or dataset.drop."
        )
    return [replace(column, role="channel") if column.is_input else column for column in columns]


def gathered(
    sheet: Sheet, columns: Sequence[Column], places: dict[str, int], constant: Iterable[int]
) -> Sheet:
    """A long table as a row for each sequence, in the order in which they first appear.

    `constant`: the positions of the columns to keep, which must have one value for each sequence.
    """
    position = places[with_role(columns, "sequence id")[0].name]
    ids = sheet.words(position)
    if "" in ids.levels:
        row, _ = ids.first_of([not level for level in ids.levels])
        raise UsageError(
            f"{sheet.where(position, row)}: the sequence's id is empty. Fill it in on every row."
        )
    starts = np.unique(ids.codes, return_index=True)[1]
    times = [times_of(sheet, places[column.name], column) for column in with_role(columns, "time")]
    order = np.lexsort([*times, starts[ids.codes]])
    members = np.split(order, np.flatnonzero(np.diff(ids.codes[order])) + 1)
    steps = number_matrix(sheet, with_role(columns, "channel"), places)
    sequences = []
    for rows in members:
        try:
            if any((time[rows][1:] == time[rows][:-1]).any() for time in times):
                raise ValueError("two of its rows have the same dataset.time")
            sequences.append(completed(steps[rows]))
        except ValueError as error:
            raise UsageError(
                f"{sheet.source}, sequence '{ids.levels[ids.codes[rows[0]]]}': {error}."
            ) from error
    kept = {position: held(ids.take(np.sort(starts)))}
    subjects = [places[column.name] for column in columns if column.subjects and column.name in places]
    for place, words in sheet.written(subjects).items():
        kept[place] = held(words.take(np.sort(starts)))
    for column in with_role(columns, "target", "group"):
        if column.name in places:
            place = places[column.name]
            kept[place] = held(_constant(sheet, place, sheet.words(place), ids, starts))
    for place, words in sheet.written(list(constant)).items():
        kept[place] = held(_constant(sheet, place, words, ids, starts))
    note = f"{counted(sheet.rows, 'row')} make {counted(len(members), 'sequence')}."
    if gaps := int(np.isnan(steps).sum()):
        note += f" {counted(gaps, 'gap')} interpolated, or cut from the end."
    return replace(
        sheet.noted(note), rows=len(members), columns=kept, structures=object_array(sequences), spelt=None
    )


def _constant(sheet: Sheet, position: int, words: Words, ids: Words, starts: np.ndarray) -> Words:
    changed = words.codes != words.codes[starts[ids.codes]]
    if changed.any():
        row = int(changed.argmax())
        raise UsageError(
            f"{sheet.where(position, row + 1)}: the value changes within the sequence "
            f"'{ids.levels[ids.codes[row]]}'. Give each sequence one value, or check dataset.sequence."
        )
    return words.take(np.sort(starts))
