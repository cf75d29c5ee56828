"""What a result has to show, as plain data. The reports layer draws it."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from prexp.core.settings import setting_name, shown

_RESOLUTION = 600


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[Any]]


@dataclass(frozen=True)
class Series:
    label: str  # empty: not in the legend
    x: np.ndarray
    y: np.ndarray
    style: Literal["line", "faint", "bold", "guide", "markers", "points"] = "line"
    spread: np.ndarray | None = None

    def thinned(self, resolution: int = _RESOLUTION) -> "Series":
        """A curve in the unit square, without the points that would fall on one pixel."""
        cells = np.floor(np.column_stack([self.x, self.y / (np.max(self.y) or 1)]) * resolution)
        moves = np.diff(cells, axis=0).any(axis=1)
        keep = np.append(True, moves) | np.append(moves, True)
        return Series(self.label, self.x[keep], self.y[keep], self.style)


@dataclass(frozen=True)
class Regions:
    """A code for each cell of a grid over the chart: the position of a series, or -1 for rejected."""

    codes: np.ndarray
    extent: tuple[float, float, float, float]


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    unit: bool = False  # both axes run from 0 to 1
    x_names: list[str] | None = None  # where x is 0, 1, ... and stands for these
    regions: Regions | None = None
    shows_rows: bool = False  # so that it must not go to a tracking server


@dataclass(frozen=True)
class Counts:
    """A matrix of counts, shaded by each count's share of its row."""

    title: str
    row_label: str
    column_label: str
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    counts: np.ndarray

    def table(self) -> Table:
        rows = [[name, *counts] for name, counts in zip(self.rows, self.counts.tolist(), strict=True)]
        return Table([self.row_label.lower(), *self.columns], rows)


@dataclass(frozen=True)
class Gallery:
    title: str
    images: np.ndarray
    captions: list[str]
    shows_rows: bool = True


@dataclass(frozen=True)
class Ranks:
    """A critical-difference diagram."""

    names: list[str]
    mean_ranks: list[float]  # ascending
    critical_difference: float


Display = Table | Chart | Counts | Gallery | Ranks


def swept_axis(values: list[Any]) -> tuple[np.ndarray, list[str] | None]:
    """Where each swept value goes on an axis: at itself if all are numbers, else at its place among them."""
    if all(isinstance(value, int | float) and not isinstance(value, bool) for value in values):
        return np.array(values, float), None
    texts = [shown(value) for value in values]
    names = list(dict.fromkeys(texts))
    return np.array([names.index(text) for text in texts], float), names


def swept_chart(title: str, metric: str, settings: list[dict[str, Any]], values: Any, spreads: Any) -> Chart:
    """A metric against the key that has most values, with a line for each setting of the others."""
    keys = list(dict.fromkeys(key for setting in settings for key in setting))
    complete = [key for key in keys if all(key in setting for setting in settings)]
    if complete == keys and keys:
        across = max(keys, key=lambda key: len({shown(setting[key]) for setting in settings}))
        x, names = swept_axis([setting[across] for setting in settings])
        lines = [setting_name({key: one[key] for key in keys if key != across}) for one in settings]
    else:
        across, lines = "", [""] * len(settings)
        x, names = swept_axis([setting_name(setting) for setting in settings])
    series = []
    for line in dict.fromkeys(lines):
        members = np.flatnonzero(np.array(lines) == line)
        members = members[np.argsort(x[members], kind="stable")]
        y, spread = (np.array(numbers, float)[members] for numbers in (values, spreads))
        series.append(
            Series(line or (metric if len(set(lines)) > 1 else ""), x[members], y, "markers", spread)
        )
    return Chart(title, across, metric, series, x_names=names)
