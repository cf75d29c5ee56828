"""What a result has to show, as plain data. The reports layer draws it, and png_data.py stores it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from prexp.comparison.names import Names
from prexp.comparison.verdict import Ranks
from prexp.core.settings import shown
from prexp.reports.trees import Trees

if TYPE_CHECKING:
    from PIL.Image import Image

_RESOLUTION = 600


@dataclass(frozen=True)
class Table:
    """Its cells are text, numbers, `Marked` figures, or None for nothing."""

    header: list[str]
    rows: Sequence[Sequence[object]]
    footer_rows: int = 0  # how many of the last rows sum up the others


@dataclass(frozen=True)
class Marked:
    """A figure that may be the best of its row, or not significantly worse."""

    text: str
    is_best: bool = False
    is_close: bool = False

    def __str__(self) -> str:
        return self.text + "†" * self.is_close


@dataclass(frozen=True)
class Series:
    """One curve or set of points of a chart."""

    label: str  # empty: not in the legend
    x: np.ndarray
    y: np.ndarray
    style: Literal["line", "faint", "bold", "guide", "markers", "points"] = "line"
    spread: np.ndarray | None = None
    ends: np.ndarray | None = None  # of intervals: a row of lower ends, and a row of upper ones

    @property
    def bars(self) -> np.ndarray | None:
        """The lower and the upper ends of its error bars."""
        if self.spread is None:
            return self.ends
        spread = np.nan_to_num(self.spread)
        return np.array([self.y - spread, self.y + spread])

    def thinned(self, resolution: int = _RESOLUTION, corners: bool = False) -> "Series":
        """A curve in the unit square, without the points that would fall on one pixel.

        With `corners`, it keeps more points near 0 and 1, for a view that enlarges a corner.
        """
        points = np.column_stack([self.x, self.y / (np.max(self.y) or 1)])
        if corners:
            points = np.arcsin(np.sqrt(points.clip(0, 1)))
        cells = np.floor(points * resolution)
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
    """Series on one pair of axes."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    unit: bool = False  # both axes run from 0 to 1
    x_names: list[str] | None = None  # where x is 0, 1, ... and stands for these
    regions: Regions | None = None
    shows_rows: bool = False  # so that it must not go to a tracking server
    log_x: bool = False
    window: Sequence[float] | None = None  # left, right, bottom and top, to show a part of the series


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
        """The counts, with the rows' names in the first column."""
        rows = [[name, *counts] for name, counts in zip(self.rows, self.counts.tolist(), strict=True)]
        return Table([self.row_label.lower(), *self.columns], rows)


@dataclass(frozen=True)
class Gallery:
    """Images, each with a caption of up to two lines."""

    title: str
    images: np.ndarray
    captions: list[str]
    shows_rows: bool = True


class Picture:
    """Rows of the data, in a picture that paints itself."""

    shows_rows = True

    def image(self) -> "Image":
        """In greys or in RGB."""
        raise NotImplementedError


Display = Table | Chart | Counts | Gallery | Picture | Ranks | Trees


def swept_chart(
    title: str,
    metric: str,
    settings: Sequence[Mapping[str, object]],
    values: ArrayLike,
    spreads: ArrayLike,
    names: Names | None = None,
) -> Chart:
    """A metric against the key that has most values, with a line for each setting of the others."""
    names = names or Names([], {})
    keys = list(dict.fromkeys(key for setting in settings for key in setting))
    if keys and all(len(setting) == len(keys) for setting in settings):
        across = max(keys, key=lambda key: len({shown(setting[key]) for setting in settings}))
        values_across = [setting[across] for setting in settings]
        x, x_names = _swept_axis(values_across, [names.of_value(across, value) for value in values_across])
        lines = [names.of({key: one[key] for key in keys if key != across}) for one in settings]
    else:
        across = ""
        texts = list(map(names.of, settings))
        x, x_names = _swept_axis(texts, texts)
        lines = [""] * len(settings)
    y = np.array(values, float)
    spread = np.array(spreads, float)
    series = []
    for line in dict.fromkeys(lines):
        members = np.flatnonzero(np.array(lines) == line)
        members = members[np.argsort(x[members], kind="stable")]
        series.append(Series(line, x[members], y[members], "markers", spread[members]))
    return Chart(title, across, metric, series, x_names=x_names)


def _swept_axis(values: Sequence[object], texts: Sequence[str]) -> tuple[np.ndarray, list[str] | None]:
    """Where each swept value goes on an axis: at itself if all are numbers, else at its place among them."""
    if all(isinstance(value, int | float) and not isinstance(value, bool) for value in values):
        return np.array(values, float), None
    names = list(dict.fromkeys(texts))
    return np.array([names.index(text) for text in texts], float), names
