"""A display, laid out and made into artists. canvas.py makes a PNG of it, and figures.py a Figure.

Each property is set on its artist, never through rcParams, which all the threads of a program share.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

import numpy as np
from matplotlib.collections import Collection
from matplotlib.lines import Line2D
from matplotlib.typing import LineStyleType

from prexp.reports.fonts import shortened

DPI = 160
TEXT_SIZE = 9
TITLE_SIZE = 10.5
LEGEND_SIZE = 8.5
TICK_LENGTH = 3.5
GREY, FAINT, GRID = "#666666", "#c8c8c8", "#e8e8e8"
# Okabe and Ito's colours, which colour-blind readers tell apart, and four more.
COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#7f3c8d",
    "#8c564b",
    "#b2b200",
    "#11555f",
)
SHADES = "Blues"


class Look(TypedDict, total=False):
    """The properties of a line."""

    color: str
    alpha: float
    linestyle: LineStyleType
    linewidth: float
    marker: str
    markersize: float
    markeredgewidth: float
    solid_capstyle: Literal["butt"]
    zorder: float


class Axis(NamedTuple):
    """An axis with its ticks."""

    limits: tuple[float, float]
    ticks: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()
    scale: str = "linear"
    # Whether the labels only spell the ticks' values, so that other limits may have other ticks.
    numbers: Literal["real", "whole"] | None = None
    text_size: float = TEXT_SIZE
    upright: bool = False


class Margins(NamedTuple):
    """Around the axes, in inches."""

    left: float
    bottom: float
    right: float
    top: float


class Layout(NamedTuple):
    """All of a drawing but its data. Many drawings have the same."""

    title: str
    x_label: str
    y_label: str
    x: Axis
    y: Axis
    width: float  # of the axes, in inches
    height: float
    margins: Margins
    spines: bool = True
    grid: bool = False

    @property
    def size(self) -> tuple[float, float]:
        """Of the whole figure, in inches."""
        left, bottom, right, top = self.margins
        return left + self.width + right, bottom + self.height + top

    @property
    def axis_labels(self) -> tuple[str, str]:
        """Short enough to lie along their axes."""
        return shortened(self.x_label, 60), shortened(self.y_label, 55)


class Lettering(NamedTuple):
    """Short texts, each with a place and a colour."""

    texts: Sequence[str]
    places: np.ndarray
    size: float
    colours: np.ndarray


@dataclass(frozen=True)
class Drawing:
    """Its artists and lettering are in the data's coordinates. An artist can go into one figure only."""

    layout: Layout
    artists: Sequence[Line2D | Collection] = ()
    lettering: Lettering | None = None
    legend: Sequence[tuple[str, Look]] = ()
