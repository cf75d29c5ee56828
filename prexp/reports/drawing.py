"""A display, laid out and made into artists. canvas.py makes a PNG of it, and figures.py a Figure.

Each property is set on its artist, never through rcParams, which all the threads of a program share.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.lines import Line2D
from matplotlib.typing import LineStyleType

from prexp.reports.fonts import families, shortened

DPI = 160
TEXT_SIZE = 9
LEGEND_SIZE = 8.5
GREY, FAINT = "#666666", "#c8c8c8"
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


class Literally(TypedDict):
    """The properties of a text that is not read as mathematics or TeX."""

    family: list[str]
    size: float
    parse_math: bool
    usetex: bool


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


def literally(size: float, *texts: str) -> Literally:
    """The properties that show these texts as they are written."""
    return {"family": families(*texts), "size": size, "parse_math": False, "usetex": False}


def lay_out(
    axes: Axes, layout: Layout, title_place: Literal["left", "center"], spelt: Callable[[str], str] = str
) -> None:
    """Gives empty axes their titles, limits and ticks. Each text passes through `spelt`."""
    title = spelt(layout.title)
    x_label = spelt(shortened(layout.x_label, 60))
    y_label = spelt(shortened(layout.y_label, 55))
    axes.set_title(title, loc=title_place, y=1.0, color="black", **literally(TEXT_SIZE + 1.5, title))
    axes.set_xlabel(x_label, color="black", **literally(TEXT_SIZE, x_label))
    axes.set_ylabel(y_label, color="black", **literally(TEXT_SIZE, y_label))
    axes.set(xscale=layout.x.scale, yscale=layout.y.scale, xlim=layout.x.limits, ylim=layout.y.limits)
    axes.set_facecolor("white")
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set(visible=layout.spines, color="black")
    axes.tick_params(colors="black", length=3.5 if layout.spines else 0)
    for drawn, axis in ((axes.xaxis, layout.x), (axes.yaxis, layout.y)):
        labels = [spelt(label) for label in axis.labels]
        rotation = 90 if axis.upright else 0
        drawn.set_ticks(axis.ticks, labels, rotation=rotation, **literally(axis.text_size, *labels))
    axes.grid(False)
    if layout.grid:
        axes.grid(color="#e8e8e8", linewidth=0.6)
