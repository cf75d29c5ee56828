"""A user's function as a plot."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import matplotlib

from prexp.core.errors import JobError
from prexp.core.memo import Memo
from prexp.reports.files import rendered

if TYPE_CHECKING:
    from pandas import DataFrame


def own_plot(plot: Callable[..., object], predictions: "DataFrame") -> bytes:
    """In a worker. The function may give a Figure, or anything that has one, such as its Axes."""
    from matplotlib.figure import Figure

    matplotlib.use("agg")
    try:
        drawn = plot(predictions)
        figure = getattr(drawn, "figure_", None) or getattr(drawn, "figure", None)
        if not isinstance(figure, Figure):
            raise JobError(f"It gave {type(drawn).__name__}. Have it return a matplotlib Figure or Axes.")
        return rendered(figure, Memo(0))
    finally:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
