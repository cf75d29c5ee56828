"""How data is read, in brief and in full."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from prexp.core import schema
from prexp.core.dataset import GAP, Column, Dataset, TargetKind
from prexp.core.errors import listing
from prexp.datasets import loading, naming
from prexp.datasets.columns import structures, targets, values
from prexp.datasets.columns.roles import RARE_WORDS
from prexp.datasets.sheet import Sheet, cell_text

_MOST_COLUMNS = 2000
_USED = ("number", "category", "date", "text", "channel", *structures.KINDS)
_NAMED_BY_THE_USER = ("target", "group", "sequence id", "time", "weight", "split", "position")


@dataclass(frozen=True)
class ColumnSummary:
    """One row of the table that `prexp inspect` shows."""

    name: str
    role: str
    gaps: int
    distinct: int
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Description:
    """All that `prexp inspect` shows."""

    name: str
    rows: int
    roles: str  # in brief
    columns: tuple[ColumnSummary, ...]  # of very wide data, only the first 2,000 number columns
    target: str  # such as "3 classes" or "continuous"
    class_counts: dict[str, int]
    notes: tuple[str, ...]
    alerts: tuple[str, ...]
    config: str  # YAML for a file in conf/dataset/


def roles_in_brief(dataset: Dataset) -> str:
    """Such as "3 number, 1 category; left out: id (identifier)"."""
    counts = Counter(column.role for column in dataset.columns)
    used = ", ".join(f"{counts[role]:,} {role}" for role in _USED if counts[role])
    if shape := dataset.inputs.image_shape:
        used = f"images of {' × '.join(map(str, shape))}"
    left_out = [
        f"{column.name} ({column.role})"
        for column in dataset.columns
        if column.role not in (*_USED, *_NAMED_BY_THE_USER)
    ]
    return f"{used}; left out: {listing(left_out, 6)}" if left_out else used


def describe(config: schema.DataConfig) -> Description:
    """Reads the data for the task that its target suggests."""
    sheet = loading.sheet_of(config)
    dataset, target, problems = _as_its_target_suggests(sheet, config)
    if dataset.targets.ndim == 1 and dataset.classes:
        counts = dataset.class_counts
    else:
        counts = (dataset.targets == 1).sum(axis=0)
    return Description(
        dataset.name,
        len(dataset),
        roles_in_brief(dataset),
        tuple(
            _summary(sheet, position, column, dataset)
            for position, column in enumerate(dataset.columns)
            if position < _MOST_COLUMNS or column.role != "number"
        ),
        target,
        {name: int(counts[code]) for code, name in enumerate(dataset.classes)},
        dataset.notes,
        (*problems, *dataset.alerts, *_subject_alerts(dataset)),
        _yaml(config, dataset),
    )


def _subject_alerts(dataset: Dataset) -> list[str]:
    """There are no splits yet, so each subject counts that the groups do not keep together."""
    alerts = []
    for subjects in dataset.subjects:
        known = subjects.codes != GAP
        groups = np.arange(len(dataset)) if dataset.groups is None else dataset.groups
        pairs = groups[known] * len(dataset) + subjects.codes[known]
        if len(np.unique(pairs)) > subjects.codes.max() + 1:
            risk = "A subject on both sides of a split makes results look too good."
            alerts.append(f"{subjects.finding} {risk} {subjects.cure}")
    return alerts


def _as_its_target_suggests(sheet: Sheet, config: schema.DataConfig) -> tuple[Dataset, str, list[str]]:
    count = len(naming.target_positions(sheet, loading.table_keys(config)))
    if not count:
        return loading.dataset_of(sheet, config, "reference"), "none", []
    kind: TargetKind = "labels" if count > 1 else "classes"
    try:
        dataset = loading.dataset_of(sheet, config, kind)
    except targets.Continuous:
        return loading.dataset_of(sheet, config, "values"), "continuous", []
    except targets.NoClasses as error:
        return loading.dataset_of(sheet, config, "reference"), "none", [str(error)]
    return dataset, f"{len(dataset.classes)} {kind}", []


def _summary(sheet: Sheet, position: int, column: Column, dataset: Dataset) -> ColumnSummary:
    if position >= len(sheet.names):
        items = [structures.to_json(item) for item in dataset.inputs.objects]
        return ColumnSummary(column.name, column.role, 0, len(set(items)), (values.shortened(items[0]),))
    cells = sheet.cells(position)
    if isinstance(cells, np.ndarray):
        filled = cells[~np.isnan(cells)]
        gaps = len(cells) - len(filled)
        distinct = len(np.unique(filled))
        first = [cell_text(value) for value in filled[:100]]
    else:
        empty = values.gap_levels(
            cells, ("", "?") if column.role == "target" else sheet.usual_gaps(position), column.gap_words
        )
        gaps = int(cells.counts[empty].sum())
        distinct = int((~empty).sum())
        first = [level for level, gap in zip(cells.levels[:100], empty, strict=False) if not gap]
    examples = tuple(map(values.shortened, list(dict.fromkeys(first))[:3]))
    return ColumnSummary(column.name, column.role, max(gaps, column.gaps), distinct, examples)


def _is_spelt(column: Column, role: str) -> bool:
    """Not where the key would silence an alert, or keep text from a raw pipeline."""
    is_in_doubt = column.is_input and column.subjects
    return column.role == role and not is_in_doubt and column.style != RARE_WORDS


def _yaml(config: schema.DataConfig, dataset: Dataset) -> str:
    import yaml

    keys = config.model_dump(exclude_defaults=True)
    if isinstance(config, schema.TableData):
        keys = {"defaults": [keys.pop("source"), "_self_"], **keys}
        names = [column.name for column in dataset.columns if column.role == "target"]
        keys.setdefault("target", names[0] if len(names) == 1 else names or "none")
        for role in ("category", "date", "identifier"):
            if names := [column.name for column in dataset.columns if _is_spelt(column, role)]:
                keys.setdefault("roles", {})[role] = names
        if names := [column.name for column in dataset.columns if column.role == "text"]:
            keys["text"] = names
    text = yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, default_flow_style=None, width=100)
    return text.replace("${", "\\${")
