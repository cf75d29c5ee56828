"""A drawing as an ordinary matplotlib Figure, which pyplot does not know of."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, ScalarFormatter
from PIL import Image

from prexp.reports.drawing import DPI, LEGEND_SIZE, Drawing, Lettering, lay_out, literally

_SCREEN_DPI = 100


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
    # In the centre, where `set_title` replaces it.
    lay_out(axes, layout, "center")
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


def _add_lettering(axes: Axes, lettering: Lettering) -> None:
    properties = literally(lettering.size, *lettering.texts)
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
        text.set(**literally(LEGEND_SIZE, text.get_text()))
