"""Draws curves, points and regions."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.collections import Collection, LineCollection, QuadMesh
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import LineStyleType

from prexp.reports.displays import Chart, Regions, Series
from prexp.reports.drawing import COLOURS, FAINT, GREY, TEXT_SIZE, Axis, Drawing, Layout, Look, Margins
from prexp.reports.fonts import shortened_apart, widest

_SIDE = 3.4  # inches
_LEGEND_ENTRIES, _LEGEND_LETTERS = 18, 42
_MOST_NAMES = 40
_DASHES: tuple[LineStyleType, ...] = ("-", "--", ":", "-.")
_MARKERS = ("o", "s", "^", "D")
# The styles that take no colour of their own. A line's zorder is 2 unless it is given.
_UNCOLOURED: dict[str, Look] = {
    "bold": {"color": "black", "linewidth": 2, "zorder": 2.1},
    "faint": {"color": FAINT, "linewidth": 0.7, "zorder": 1.9},
    "guide": {"color": GREY, "linewidth": 0.8, "linestyle": "--"},
}


def chart_drawing(chart: Chart) -> Drawing:
    """A line for each series, over the regions if there are any."""
    looks = _looks(chart.series)
    legend = _legend(chart, looks)
    artists: list[Line2D | Collection] = []
    if chart.regions is not None:
        artists.append(_regions(chart.regions))
    for series, look in zip(chart.series, looks, strict=True):
        if series.bars is not None:
            artists.append(_error_bars(series.x, series.bars, look["color"]))
        line = Line2D(series.x, series.y, label=series.label, **look)
        if (
            chart.x_names
            and series.style != "guide"
            and sum(one.style != "guide" for one in chart.series) == 1
        ):
            line.set_linestyle("")  # there is nothing between two names
        artists.append(line)
    return Drawing(_layout(chart, [label for label, _ in legend]), artists, legend=legend)


def _looks(all_series: Sequence[Series]) -> list[Look]:
    looks = []
    coloured = 0
    for series in all_series:
        if series.style in _UNCOLOURED:
            looks.append(_UNCOLOURED[series.style])
        else:
            looks.append(_coloured_look(series, coloured))
            coloured += 1
    return looks


def _coloured_look(series: Series, place: int) -> Look:
    """When the colours run out, they come again with other dashes and markers."""
    turn, colour = divmod(place, len(COLOURS))
    look: Look = {"color": COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)], "linewidth": 1.4}
    if series.style == "line":
        return look
    look.update({"marker": _MARKERS[turn % len(_MARKERS)], "markersize": 5})
    if series.style == "points":
        look.update({"linestyle": "", "markersize": 3.2, "markeredgewidth": 0, "alpha": 0.8})
    elif len(series.x) == 1:
        look["linestyle"] = ""
    return look


def _legend(chart: Chart, looks: Sequence[Look]) -> list[tuple[str, Look]]:
    entries = [(series.label, look) for series, look in zip(chart.series, looks, strict=True) if series.label]
    if chart.regions is not None and (chart.regions.codes < 0).any():
        entries.insert(0, ("rejected", {"color": FAINT, "linewidth": 8, "solid_capstyle": "butt"}))
    if len(entries) > _LEGEND_ENTRIES:
        kept = _LEGEND_ENTRIES - 1
        entries[kept:] = [(f"and {len(entries) - kept} more", {"linestyle": ""})]
    labels = shortened_apart([label for label, _ in entries], _LEGEND_LETTERS)
    return [(label, look) for label, (_, look) in zip(labels, entries, strict=True)]


def _layout(chart: Chart, legend: Sequence[str]) -> Layout:
    x, y = _axes(chart)
    bottom = 0.55
    if widest(x.labels) * len(x.labels) > 50 and x.scale == "linear":
        x = x._replace(upright=True, text_size=TEXT_SIZE - 1.5)
        bottom += 0.07 * widest(x.labels)
    left = max(0.75, 0.4 + 0.08 * widest(y.labels))
    # In steps, so that charts whose labels differ a little still share a layout.
    right = 0.6 + 0.4 * math.ceil(widest(legend) / 5.8) if legend else 0.25
    width = 1.3 * _SIDE if len(x.labels) > 20 else _SIDE
    margins = Margins(left, bottom, right, top=0.35)
    return Layout(chart.title, chart.x_label, chart.y_label, x, y, width, _SIDE, margins, grid=True)


def _axes(chart: Chart) -> tuple[Axis, Axis]:
    if chart.window is not None:
        return _number_axis(np.array(chart.window[:2])), _number_axis(np.array(chart.window[2:]))
    if chart.unit:
        unit = _number_axis(np.array([0, 1]))
        return unit, unit
    if chart.regions is not None:
        extent = np.array(chart.regions.extent)
        return _number_axis(extent[:2], exact=True), _number_axis(extent[2:], exact=True)
    is_swept = all(series.style == "markers" for series in chart.series)
    return _x_axis(chart, is_swept), _y_axis(chart, is_swept)


def _x_axis(chart: Chart, is_swept: bool) -> Axis:
    if names := chart.x_names:
        ticks = range(0, len(names), math.ceil(len(names) / _MOST_NAMES))
        labels = tuple(shortened_apart([names[tick] for tick in ticks], 34))
        return Axis((-0.5, len(names) - 0.5), tuple(ticks), labels)
    x = np.concatenate([series.x for series in chart.series])
    if chart.log_x:
        return _log_axis(x)
    if not is_swept or not len(x):
        return _number_axis(x)
    swept = np.unique(x)
    if len(swept) > 2 and swept[0] > 0 and swept[-1] >= 20 * swept[0] and np.median(swept) < swept[-1] / 3:
        return _swept_log_axis(swept)
    return _number_axis(x, whole=bool((swept % 1 == 0).all()))


def _y_axis(chart: Chart, is_swept: bool) -> Axis:
    values = np.concatenate([series.y for series in chart.series])
    values = values[np.isfinite(values)]
    # One job that diverges must not flatten all the others.
    if is_swept and len(values) > 2 and values.min() > 0 and values.max() > 20 * np.median(values):
        return _log_axis(values)
    reached = [values, *(series.bars.ravel() for series in chart.series if series.bars is not None)]
    ends = np.concatenate(reached)
    if ((values >= 0) & (values <= 1)).all():
        ends = np.clip(ends, 0, 1)
    return _number_axis(ends)


def _log_axis(values: np.ndarray) -> Axis:
    exponents = np.log10([np.nanmin(values), np.nanmax(values)]).round(9)
    powers = 10.0 ** np.arange(np.floor(exponents[0]), exponents[1] + 1)
    ticks = powers[:: math.ceil(len(powers) / 8)]
    return Axis((powers[0], powers[-1]), tuple(ticks), tuple(f"{tick:g}" for tick in ticks), "log")


def _swept_log_axis(swept: np.ndarray) -> Axis:
    """With a tick at each swept value whose label has room."""
    ratio = swept[-1] / swept[0]
    ticks = [swept[0]]
    for value in swept[1:]:
        room = np.log(value / ticks[-1]) / np.log(ratio)
        if room > 0.025 * (1 + len(f"{value:g}")):
            ticks.append(value)
    margin = ratio**0.04
    limits = (swept[0] / margin, swept[-1] * margin)
    return Axis(limits, tuple(ticks), tuple(f"{tick:g}" for tick in ticks), "log")


def _number_axis(values: np.ndarray, exact: bool = False, whole: bool = False) -> Axis:
    """It ends on round numbers, so that charts of like data share a layout."""
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    if high - low <= 1e-9 * abs(high):
        low -= abs(low) / 20
        high += abs(high) / 20 or 1
    ticks = np.array(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high))
    slack = (high - low) * 1e-6
    if exact or whole:
        ticks = ticks[(ticks >= low - slack) & (ticks <= high + slack)]
    else:
        low = ticks[ticks <= low + slack].max()
        high = ticks[ticks >= high - slack].min()
        ticks = ticks[(ticks >= low) & (ticks <= high)]
    margin = 0 if exact else (high - low) * 0.025
    ticks = np.where(np.abs(ticks) < slack, 0, ticks)
    labels = tuple(f"{tick:.7g}".replace("-", "−") for tick in ticks)
    return Axis((low - margin, high + margin), tuple(ticks), labels, numbers="whole" if whole else "real")


def _error_bars(x: np.ndarray, ends: np.ndarray, colour: str) -> Collection:
    bars = [[(at, low), (at, high)] for at, low, high in zip(x, *ends, strict=True)]
    return LineCollection(bars, colors=colour, linewidths=1, alpha=0.6)


def _regions(regions: Regions) -> Collection:
    left, right, bottom, top = regions.extent
    rows, columns = regions.codes.shape
    corners = np.meshgrid(np.linspace(left, right, columns + 1), np.linspace(bottom, top, rows + 1))
    tints = np.vstack([0.78 + 0.22 * to_rgba_array(COLOURS), to_rgba_array(FAINT)])
    codes = np.where(regions.codes < 0, -1, regions.codes % len(COLOURS))
    mesh = QuadMesh(np.stack(corners, axis=-1), facecolors=tints[codes.ravel()], antialiased=False)
    # Over the grid and under the lines. In a PDF or SVG file, one image is far smaller than all the cells.
    mesh.set(linewidth=0, zorder=1.8, rasterized=True)
    return mesh
