"""Makes a Dataset from a sheet and its test sheet."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from prexp.core import schema
from prexp.core.dataset import GAP, Column, Dataset, Inputs, TargetKind
from prexp.core.errors import UsageError, counted
from prexp.datasets import naming
from prexp.datasets.advice import setting
from prexp.datasets.columns import raw, structures, targets
from prexp.datasets.columns.encoding import Placed, joined_inputs, located, table_inputs, with_role
from prexp.datasets.columns.giveaways import giveaway_alerts
from prexp.datasets.columns.roles import describe_columns, gap_notes, unit_notes, with_all_text
from prexp.datasets.columns.side_columns import SideColumns, Wanted, amounts_of, with_identifiers
from prexp.datasets.columns.subjects import subjects_of
from prexp.datasets.sheet import Sheet, Words

TestReader = Callable[[Sequence[Column]], Sheet]
_NEEDED = ("channel", "sequence id", "time", "target", "group")  # in a test file, besides the inputs
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|average|mean|合计|总计|平均)[:：]?")


def assemble(
    name: str,
    sheet: Sheet,
    config: schema.TableData,
    kind: TargetKind,
    wanted: Wanted,
    read_test: TestReader | None = None,
    as_frame: bool = False,
) -> Dataset:
    """`as_frame`: the inputs also hold the table as a DataFrame."""
    sheet, positions = _with_targets(_with_own_weights(sheet, config), config, kind, wanted)
    side = SideColumns.of(sheet, config, wanted, positions)
    columns = side.with_cost_names(sheet, _columns_of(sheet, config, positions, side))
    sheet = sheet.noted(*gap_notes(sheet, columns), *unit_notes(columns))
    if as_frame:
        columns = with_all_text(columns)
    placed = [(sheet, {name: position for position, name in enumerate(sheet.names)})]
    beside = [
        column.name
        for position, column in enumerate(columns)
        if position in side.positions or column.role == "weight"
    ]
    if read_test:
        own = columns[: len(sheet.names)]
        needed = [
            column for column in own if column.is_input or column.role in _NEEDED or column.name in beside
        ]
        structure = [] if sheet.structures is None else [structures.structure_column(sheet.structures[0])]
        placed.append(located(read_test([*columns, *structure]), own, needed))
    if config.sequence:
        placed = [
            (structures.gathered(part, columns, places, [places[name] for name in beside]), places)
            for part, places in placed
        ]
    first = placed[0][0]
    if as_frame:
        raw.check_is_table(first)
    if first.structures is not None:
        columns.append(structures.structure_column(first.structures[0]))
    sources = [_sources(placed, sheet.names[position]) for position in positions]
    found = _targets(sources, sum(part.rows for part, _ in placed), config, kind)
    groups = [
        targets.groups_of(_sources(placed, column.name), config) for column in with_role(columns, "group")
    ]
    inputs = joined_inputs(
        [sheet_inputs(part, columns, places, sheet.image_shape) for part, places in placed]
    )
    dataset = Dataset(
        name,
        raw.with_frame(inputs, placed, columns),
        found.values,
        found.classes,
        tuple(columns),
        groups[0].codes if groups else None,
        first.rows if read_test else None,
        (
            *first.notes,
            *(f"{part.source}: {note}" for part, _ in placed[1:] for note in part.notes),
            *found.notes,
        ),
        weights=_own_weights(placed, config),
        subjects=subjects_of(placed, columns, config),
        group_names=groups[0].names if groups else (),
    )
    dataset = with_identifiers(side.added_to(dataset, placed), placed, config)
    if kind != "reference" and (unlabelled := int((~dataset.labelled).sum())):
        dataset = replace(dataset, notes=(*dataset.notes, f"{counted(unlabelled, 'row')} without a target."))
    return replace(dataset, alerts=tuple(giveaway_alerts(dataset, config.drop)))


def _with_own_weights(sheet: Sheet, config: schema.TableData) -> Sheet:
    """The weights that a file declares count unless dataset.weight says otherwise."""
    columns = [position for position, role in sheet.declared.items() if role == "weight"]
    if config.weight is not None:
        return replace(sheet, declared=sheet.declared | dict.fromkeys(columns, "dropped"))
    if len(columns) > 1 or (sheet.weights is not None and config.sequence):
        raise UsageError(f"{sheet.source} has several weights for an example. Set dataset.weight=none.")
    if columns or sheet.weights is not None:
        return sheet.noted("The rows have the file's own weights. dataset.weight=none ignores them.")
    return sheet


def _own_weights(placed: Sequence[Placed], config: schema.TableData) -> np.ndarray | None:
    if config.weight is not None or all(sheet.weights is None for sheet, _ in placed):
        return None
    return np.concatenate(
        [np.ones(sheet.rows) if sheet.weights is None else sheet.weights for sheet, _ in placed]
    )


def _columns_of(
    sheet: Sheet, config: schema.TableData, target_positions: Sequence[int], side: SideColumns
) -> list[Column]:
    if config.group_pattern and not config.group:
        raise UsageError("dataset.group_pattern needs a column in dataset.group.")
    _refuse_total_row(sheet)
    assigned = side.with_roles(naming.assigned_roles(sheet, config, target_positions))
    columns = describe_columns(sheet, config, assigned)
    if sheet.structures is not None:
        if config.sequence:
            raise UsageError(f"dataset.sequence is for long tables, which {sheet.source} is not. Remove it.")
        return [replace(column, role="dropped") if column.is_input else column for column in columns]
    return structures.long_table_columns(sheet, columns) if config.sequence else columns


def _refuse_total_row(sheet: Sheet) -> None:
    cells = sheet.cells(0) if 0 in sheet.columns else None
    if isinstance(cells, Words):
        last = cells.codes[-1]
        if _TOTAL.fullmatch(cells.levels[last]) and cells.counts[last] == 1:
            raise UsageError(
                f"{sheet.where(0, sheet.rows)}: '{cells.levels[last]}' marks a row of totals, "
                "which is no example. Remove that row."
            )


def _with_targets(
    sheet: Sheet, config: schema.TableData, kind: TargetKind, wanted: Wanted
) -> tuple[Sheet, list[int]]:
    positions = naming.target_positions(sheet, config)
    if kind == "reference":
        if (
            config.target is None
            and sheet.targets is None
            and not _has_classes(sheet, positions[0], config, wanted)
        ):
            note = f"The last column, '{sheet.names[-1]}', holds no classes, so it is no target."
            return sheet.noted(note), []
    elif not positions:
        raise UsageError(
            f"{sheet.source} has no target that prexp can tell. "
            "Name one in dataset.target, or use clusterer=kmeans."
        )
    elif len(positions) > 1 and kind != "labels":
        is_range = positions == list(range(positions[0], positions[-1] + 1))
        every = (
            f"{positions[0]}:{positions[-1] + 1}" if is_range else [sheet.names[place] for place in positions]
        )
        raise UsageError(
            f"{sheet.source} has {len(positions)} targets. Name one in dataset.target; or name all, "
            f"to classify them as labels: {setting('dataset.target', every)}"
        )
    elif config.target is None and sheet.targets is None:
        return sheet.noted(f"The target is the last column, '{sheet.names[-1]}'."), positions
    return sheet, positions


def _has_classes(sheet: Sheet, position: int, config: schema.TableData, wanted: Wanted) -> bool:
    named = [name for key, names in naming.named_columns(config).items() for name in names]
    named += wanted.parts
    if any(position in naming.matches(name, sheet.names) for name in named) or len(sheet.names) == 1:
        return False
    return bool(_targets([[(sheet, position)]], sheet.rows, config, "reference").classes)


def _sources(placed: Sequence[Placed], name: str) -> list[targets.Source]:
    return [(sheet, places[name]) for sheet, places in placed]


def _targets(
    sources: list[list[targets.Source]], rows: int, config: schema.TableData, kind: TargetKind
) -> targets.Targets:
    if kind == "labels":
        return targets.labels_of(sources, config)
    if kind == "values":
        return targets.values_of(sources[0], config)
    none = targets.Targets(np.full(rows, GAP, np.int64))
    if len(sources) != 1:
        return none
    sheet, position = sources[0][0]
    declared = sheet.declared.get(position) == "category" or any(
        position in naming.matches(name, sheet.names) for name in config.roles.category
    )
    try:
        return targets.classes_of(sources[0], config, declared)
    except targets.NoClasses:
        if kind == "reference":
            return none
        raise


def sheet_inputs(
    sheet: Sheet, columns: Sequence[Column], places: dict[str, int], image_shape: tuple[int, ...] | None
) -> Inputs:
    """What a learner may look at, and the amounts that costs name."""
    return replace(_inputs(sheet, columns, places, image_shape), amounts=amounts_of(sheet, columns, places))


def _inputs(
    sheet: Sheet, columns: Sequence[Column], places: dict[str, int], image_shape: tuple[int, ...] | None
) -> Inputs:
    if wanted := with_role(columns, *structures.KINDS):
        if sheet.structures is None:
            raise UsageError(
                f"{sheet.source} holds no {wanted[0].role}s. Give it the training data's format."
            )
        structures.check_structures(sheet.structures, wanted[0], sheet.source)
        return Inputs.of(sheet.rows, structures=sheet.structures)
    inputs = table_inputs(sheet, columns, places)
    is_whole = image_shape and inputs.numbers.shape[1] == np.prod(image_shape)
    return replace(inputs, image_shape=tuple(image_shape)) if image_shape and is_whole else inputs
