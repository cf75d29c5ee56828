"""How data is read, in brief and in full."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Column, Dataset, TargetKind
from prexp.core.errors import listing
from prexp.datasets import loading, naming, spelling, structures, targets, values
from prexp.datasets.sheet import Sheet, cell_text

_MOST_COLUMNS = 2000
_USED = ("number", "category", "date", "text", "channel", *structures.KINDS)
_NAMED_BY_THE_USER = ("target", "group", "sequence id", "time")


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    role: str
    gaps: int
    distinct: int
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Description:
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
    sheet = loading.sheet_of(config)
    dataset, target, problems = _as_its_target_suggests(sheet, config)
    counts = (
        dataset.class_counts
        if dataset.targets.ndim == 1 and dataset.classes
        else (dataset.targets == 1).sum(axis=0)
    )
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
        (*problems, *dataset.alerts),
        _yaml(config, dataset),
    )


def _as_its_target_suggests(sheet: Sheet, config: schema.DataConfig) -> tuple[Dataset, str, list[str]]:
    count = len(naming.target_positions(sheet, loading.table_keys(config)))
    kind: TargetKind = "labels" if count > 1 else "classes" if count else "reference"
    try:
        dataset = loading.dataset_of(sheet, config, kind)
    except targets.Continuous:
        return loading.dataset_of(sheet, config, "values"), "continuous", []
    except targets.NoClasses as error:
        return loading.dataset_of(sheet, config, "reference"), "none", [str(error)]
    return dataset, f"{len(dataset.classes)} {kind}" if count else "none", []


def _summary(sheet: Sheet, position: int, column: Column, dataset: Dataset) -> ColumnSummary:
    if position >= len(sheet.names):
        items = [structures.to_json(item) for item in dataset.inputs.objects]
        return ColumnSummary(column.name, column.role, 0, len(set(items)), (values.shortened(items[0]),))
    cells = sheet.cells(position)
    if isinstance(cells, np.ndarray):
        filled = cells[~np.isnan(cells)]
        gaps, distinct = len(cells) - len(filled), len(np.unique(filled))
        first = [cell_text(value) for value in filled[:100]]
    else:
        empty = values.gap_levels(
            cells, ("", "?") if column.role == "target" else spelling.GAP_WORDS, column.gap_words
        )
        gaps, distinct = int(cells.counts[empty].sum()), int((~empty).sum())
        first = [level for level, gap in zip(cells.levels[:100], empty, strict=False) if not gap]
    examples = tuple(map(values.shortened, list(dict.fromkeys(first))[:3]))
    return ColumnSummary(column.name, column.role, max(gaps, column.gaps), distinct, examples)


def _yaml(config: schema.DataConfig, dataset: Dataset) -> str:
    import yaml

    keys: dict[str, Any] = config.model_dump(exclude_defaults=True)
    if isinstance(config, schema.TableData):
        keys = {"defaults": [keys.pop("source"), "_self_"], **keys}
        names = [column.name for column in dataset.columns if column.role == "target"]
        keys.setdefault("target", names if len(names) > 1 else names[0] if names else "none")
        for role in ("category", "date", "identifier"):
            if names := [column.name for column in dataset.columns if column.role == role]:
                keys.setdefault("roles", {})[role] = names
        if names := [column.name for column in dataset.columns if column.role == "text"]:
            keys["text"] = names
    text = yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, default_flow_style=None, width=100)
    return text.replace("${", "\\${")
