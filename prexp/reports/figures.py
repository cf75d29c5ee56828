"""A drawing as an ordinary matplotlib Figure, which pyplot does not know of."""

import io
from typing import TypedDict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, ScalarFormatter
from PIL import Image

from prexp.reports.drawing import (
    DPI,
    GRID,
    LEGEND_SIZE,
    TEXT_SIZE,
    TICK_LENGTH,
    TITLE_SIZE,
    Drawing,
    Layout,
    Lettering,
)
from prexp.reports.fonts import families

_SCREEN_DPI = 100


class _Literally(TypedDict):
    """The properties of a text that is not read as mathematics or TeX."""

    family: list[str]
    size: float
    parse_math: bool
    usetex: bool


class InlineFigure(Figure):
    """Jupyter shows a plain Figure only once pyplot has been used. This one shows itself."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=2 * _SCREEN_DPI)
        return file.getvalue(), {"width": round(self.get_figwidth() * _SCREEN_DPI)}


def drawn_figure(drawing: Drawing) -> Figure:
    """Its layout adapts when the user changes its size or its texts."""
    layout = drawing.layout
    figure = InlineFigure(layout.size, DPI, facecolor="white", layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.add_subplot()
    _lay_out(axes, layout)
    for drawn, axis in ((axes.xaxis, layout.x), (axes.yaxis, layout.y)):
        if axis.numbers:
            drawn.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=axis.numbers == "whole"))
            drawn.set_major_formatter(ScalarFormatter(useOffset=False, useMathText=False, usetex=False))
            drawn.set_tick_params(labelsize=axis.text_size)
    for artist in drawing.artists:
        if isinstance(artist, Line2D):
            axes.add_line(artist)
        else:
            axes.add_collection(artist)
    if drawing.lettering:
        _add_lettering(axes, drawing.lettering)
    if drawing.legend:
        _add_legend(axes, drawing)
    return figure


def image_figure(png: bytes) -> Figure:
    """A picture, at its own size."""
    with Image.open(io.BytesIO(png)) as image:
        pixels = np.asarray(image.convert("RGBA"))
    height, width = pixels.shape[:2]
    figure = InlineFigure((width / DPI, height / DPI), DPI, facecolor="white")
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(pixels, interpolation="none", origin="upper")
    axes.set_axis_off()
    return figure


def _literally(size: float, *texts: str) -> _Literally:
    """The properties that show these texts as they are written."""
    return {"family": families(*texts), "size": size, "parse_math": False, "usetex": False}


def _lay_out(axes: Axes, layout: Layout) -> None:
    """Gives empty axes their titles, limits and ticks."""
    x_label, y_label = layout.axis_labels
    axes.set_title(layout.title, loc="center", y=1.0, color="black", **_literally(TITLE_SIZE, layout.title))
    axes.set_xlabel(x_label, color="black", **_literally(TEXT_SIZE, x_label))
    axes.set_ylabel(y_label, color="black", **_literally(TEXT_SIZE, y_label))
    axes.set(xscale=layout.x.scale, yscale=layout.y.scale, xlim=layout.x.limits, ylim=layout.y.limits)
    axes.set_facecolor("white")
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set(visible=layout.spines, color="black")
    axes.tick_params(colors="black", length=TICK_LENGTH if layout.spines else 0)
    for drawn, axis in ((axes.xaxis, layout.x), (axes.yaxis, layout.y)):
        rotation = 90 if axis.upright else 0
        drawn.set_ticks(
            axis.ticks, axis.labels, rotation=rotation, **_literally(axis.text_size, *axis.labels)
        )
    axes.grid(False)
    if layout.grid:
        axes.grid(color=GRID, linewidth=0.6)


def _add_lettering(axes: Axes, lettering: Lettering) -> None:
    properties = _literally(lettering.size, *lettering.texts)
    for text, (x, y), colour in zip(lettering.texts, lettering.places, lettering.colours, strict=True):
        axes.text(x, y, text, color=colour, ha="center", va="center_baseline", in_layout=False, **properties)


def _add_legend(axes: Axes, drawing: Drawing) -> None:
    labels = [label for label, _ in drawing.legend]
    keys = [Line2D([], [], **look) for _, look in drawing.legend]
    legend = axes.legend(
        keys,
        labels,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=LEGEND_SIZE,
        labelcolor="black",
        labelspacing=0.4,
    )
    for text in legend.get_texts():
        text.set(**_literally(LEGEND_SIZE, text.get_text()))
