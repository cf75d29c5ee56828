"""A closer view of ROC and precision-recall curves that crowd into a corner."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from prexp.reports.displays import Chart

# By the first word of the file's name. A rare class keeps precision-recall curves near the origin.
_CORNERS = {"roc": [(0, 1)], "pr": [(1, 1), (0, 0)]}
_SIDES = (0.02, 0.05, 0.1, 0.2, 0.3)
_ROOM = 2.5  # a view's side, over the curves' distance from the corner


def with_corner_views(charts: Mapping[str, Chart]) -> dict[str, Chart]:
    """The charts, with roc_corner.png and the like after those that need one."""
    both = {}
    for name, chart in charts.items():
        both[name] = chart
        stem = name.removesuffix(".png")
        for corner in _CORNERS.get(stem.partition("_")[0], ()):
            if view := _corner_view(chart, corner):
                both[f"{stem}_corner.png"] = view
    return both


def _corner_view(chart: Chart, corner: tuple[int, int]) -> Chart | None:
    curves = [np.column_stack([one.x, one.y]) for one in chart.series if one.style != "guide"]
    if corner == (0, 0):  # how far a curve gets towards the opposite corner
        distances = np.array([points.min(axis=1).max() for points in curves])
    else:
        distances = np.array([np.abs(points - corner).max(axis=1).min() for points in curves])
    close = distances[distances * _ROOM <= _SIDES[-1]]
    if len(close) < 2 or not close.any():
        return None
    side = next(side for side in _SIDES if side >= _ROOM * close.max())
    window = [end for at in corner for end in ((1 - side, 1) if at else (0, side))]
    return replace(chart, title=f"{chart.title}: the corner", window=window)
