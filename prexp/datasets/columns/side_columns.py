"""What a job needs besides inputs and targets: weights, times, positions, subgroups, parts and amounts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Column, Dataset, Levels
from prexp.core.errors import UsageError
from prexp.datasets import naming
from prexp.datasets.columns import values
from prexp.datasets.columns.encoding import Placed, with_role
from prexp.datasets.columns.positions import as_axis, with_positions
from prexp.datasets.columns.times import times_of
from prexp.datasets.sheet import Sheet, Words, joined_words

MOST_SUBGROUPS = 100
MISSING = "(missing)"


class Wanted(NamedTuple):
    """The columns that other sections of the config name, as those spell them."""

    amounts: tuple[str, ...] = ()  # cost.matrix
    parts: tuple[str, ...] = ()  # splitter.column


@dataclass(frozen=True)
class SideColumns:
    """Where the training sheet has the columns that may also play another role."""

    subgroups: Sequence[int]
    parts: Mapping[str, int]
    amounts: Mapping[str, int]
    axes: Sequence[int]
    config: schema.TableData

    @classmethod
    def of(cls, sheet: Sheet, config: schema.TableData, wanted: Wanted, targets: Sequence[int]) -> Self:
        """Finds them. None may be a target."""

        def find(name: str, key: str) -> list[int]:
            positions = naming.find(name, sheet, key)
            if set(positions) & set(targets):
                cure = "Name another column" if config.target else "Name the real target in dataset.target"
                raise UsageError(f"{key} names the column '{name}', which is the target. {cure}.")
            return positions

        def find_one(name: str, key: str) -> int:
            return naming.only_one(find(name, key), key)

        axes = [position for name in config.position for position in find(name, "dataset.position")]
        _check_axes(sheet, axes, config)
        return cls(
            [position for name in config.subgroups for position in find(name, "dataset.subgroups")],
            {name: find_one(name, "splitter.column") for name in wanted.parts},
            {name: find_one(name, "cost.matrix") for name in wanted.amounts},
            axes,
            config,
        )

    @property
    def positions(self) -> set[int]:
        """Of them all."""
        return {*self.subgroups, *self.parts.values(), *self.amounts.values(), *self.axes}

    def with_roles(self, assigned: dict[int, str]) -> dict[int, str]:
        """The config's roles, with the columns that give the test parts and the positions as no inputs."""
        roles = dict(assigned)
        for role, positions in (("split", self.parts.values()), ("position", self.axes)):
            for position in positions:
                if roles.get(position) not in ("group", "sequence id", "time", "weight", "dropped"):
                    roles[position] = role
        return roles

    def with_cost_names(self, sheet: Sheet, columns: Sequence[Column]) -> list[Column]:
        """The columns, marked so that new data gives the amounts and positions too."""
        marked = list(columns)
        for axis, position in enumerate(self.axes, 1):
            marked[position] = as_axis(sheet, position, marked[position], axis, self.config)
        for name, position in self.amounts.items():
            column = marked[position]
            cells = sheet.cells(position)
            if column.role in ("dropped", "weight") and isinstance(cells, Words):
                column = replace(column, style=values.mark_of(sheet, cells) or "")
            marked[position] = replace(column, cost_names=(*column.cost_names, name))
        return marked

    def added_to(self, dataset: Dataset, placed: Sequence[Placed]) -> Dataset:
        """The data with its weights, times, positions, subgroups and test parts."""
        columns = dataset.columns
        subgroups = [columns[position] for position in self.subgroups]
        gaps = [placed[0][0].usual_gaps(position) for position in self.subgroups]
        written = _as_written(placed, [*subgroups, *(columns[position] for position in self.parts.values())])
        dataset = replace(
            dataset,
            subgroups={
                column.name: _subgroups(written[column.name], column, usual)
                for column, usual in zip(subgroups, gaps, strict=True)
            },
            parts={
                name: _parts(written[columns[position].name], columns[position], placed)
                for name, position in self.parts.items()
            },
        )
        for column in with_role(columns, "weight"):
            weights = [_weights(sheet, places[column.name], column) for sheet, places in placed]
            dataset = replace(dataset, weights=np.concatenate(weights))
            _check_classes_have_weight(dataset)
        if not naming.long_table(columns):
            for column in with_role(columns, "time"):
                times = [times_of(sheet, places[column.name], column) for sheet, places in placed]
                dataset = replace(dataset, times=np.concatenate(times))
        return with_positions(dataset, placed)


def _check_axes(sheet: Sheet, axes: Sequence[int], config: schema.TableData) -> None:
    if len(axes) > 2 or len(set(axes)) < len(axes):
        raise UsageError("dataset.position takes one column for an order, or two different ones for a grid.")
    if config.group and set(axes) & set(naming.matches(config.group, sheet.names)):
        raise UsageError("dataset.position names the column of dataset.group. Name another column.")


def with_identifiers(dataset: Dataset, placed: Sequence[Placed], config: schema.TableData) -> Dataset:
    """The data with the text that names its rows, but for what dataset.drop names."""
    columns = dataset.columns
    dropped = {column.name for name in config.drop for column in naming.columns_named(name, columns)}
    kept = [column for column in columns if column.name not in dropped]
    if naming.long_table(columns):  # whose times and row ids are those of the steps
        times = []
        identifiers = with_role(kept, "sequence id")
        identifiers += [column for column in with_role(kept, "identifier") if column.subjects]
    else:
        times = with_role(kept, "time")
        identifiers = with_role(kept, "identifier", "position")
    if not with_role(kept, "group"):
        dataset = replace(dataset, group_names=())
    elif config.group_pattern:  # the whole value says more than the group's name
        identifiers += with_role(kept, "group")
    written = _as_written(placed, [*identifiers, *times])
    return replace(
        dataset,
        identifiers={column.name: written[column.name].as_levels() for column in identifiers},
        written_times=written[times[0].name].as_levels() if times else None,
    )


def amounts_of(sheet: Sheet, columns: Sequence[Column], places: Mapping[str, int]) -> dict[str, np.ndarray]:
    """The numbers of each column that costs name, under the name that they use."""
    return {
        name: _finite(sheet, places[column.name], column, "cost.matrix")
        for column in columns
        for name in column.cost_names
    }


def _finite(sheet: Sheet, position: int, column: Column, key: str) -> np.ndarray:
    cells = sheet.cells(position)
    numbers = values.as_numbers(sheet, position, cells, column) if isinstance(cells, Words) else cells
    numbers = values.without_gap_numbers(numbers, column.gap_words).astype(float)
    if not np.isfinite(numbers).all():
        row = int(np.isfinite(numbers).argmin())
        words = sheet.words(position)
        text = values.shortened(words.levels[words.codes[row]])
        found = f"holds '{text}'" if text else "is empty"
        raise UsageError(
            f"{key}: {sheet.where(position, row + 1)} {found}. Give every row a finite number there."
        )
    return numbers


def _weights(sheet: Sheet, position: int, column: Column) -> np.ndarray:
    weights = _finite(sheet, position, column, "dataset.weight")
    if (weights < 0).any():
        row = int((weights < 0).argmax())
        raise UsageError(
            f"dataset.weight: {sheet.where(position, row + 1)} is negative ({weights[row]:g}). "
            "Give every row a weight of 0 or more."
        )
    if not weights.any():
        raise UsageError(f"dataset.weight: {sheet.where(position)} is 0 in every row. Give some rows weight.")
    return weights


def _check_classes_have_weight(dataset: Dataset) -> None:
    if not dataset.classes or dataset.targets.ndim > 1:
        return
    assert dataset.weights is not None
    totals = np.bincount(dataset.targets[dataset.labelled], dataset.weights[dataset.labelled])
    if not totals.all():
        raise UsageError(
            f"dataset.weight is 0 in every row of the class '{dataset.classes[totals.argmin()]}'. "
            "Give that class some weight, or remove its rows."
        )


def _subgroups(words: Words, column: Column, usual_gaps: frozenset[str]) -> Levels:
    gaps = {*usual_gaps, *column.gap_words}
    categories = values.categories_of(words, column)
    words = words.renamed(lambda level: MISSING if level in gaps else categories.get(level, level))
    if len(words.levels) > MOST_SUBGROUPS:
        raise UsageError(
            f"dataset.subgroups: '{column.name}' has {len(words.levels):,} values, past the limit of "
            f"{MOST_SUBGROUPS}. Put them in bands, such as 40-49, in a column of their own, and name that."
        )
    names = naming.in_natural_order([level for level in words.levels if level != MISSING])
    if MISSING in words.levels:
        names.append(MISSING)
    return _in_order(words, names)


def _parts(words: Words, column: Column, placed: Sequence[Placed]) -> Levels:
    for sheet, places in placed:
        own = sheet.words(places[column.name])
        if (gaps := values.gap_levels(own, ("", "?"), column.gap_words)).any():
            raise UsageError(
                f"splitter.column: {sheet.where(places[column.name], own.first_of(gaps)[0])} is empty. "
                "Give every row a value there."
            )
    return _in_order(words, naming.in_natural_order(words.levels))


def _in_order(words: Words, names: Sequence[str]) -> Levels:
    codes = {name: code for code, name in enumerate(names)}
    return Levels(words.spread([codes[level] for level in words.levels], np.int64), tuple(names))


def _as_written(placed: Sequence[Placed], columns: Sequence[Column]) -> dict[str, Words]:
    """The text of these columns in all the sheets. It is empty in a sheet that lacks the column."""
    parts: dict[str, list[Words]] = {column.name: [] for column in columns}
    for sheet, places in placed:
        found = sheet.written([places[name] for name in parts if name in places])
        blank = Words([""], np.zeros(sheet.rows, np.int32))
        for name, words in parts.items():
            words.append(found[places[name]] if name in places else blank)
    return {name: words[0] if len(words) == 1 else joined_words(words) for name, words in parts.items()}
