"""Draws curves, points and regions."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from prexp.reports.canvas import (
    COLOURS,
    FAINT,
    GREY,
    TEXT_SIZE,
    Frame,
    families,
    lettering,
    shortened,
    text_width,
)
from prexp.reports.displays import Chart, Regions, Series

_SIDE, _LEFT, _LEGEND_LINE = 3.4, 0.75, 0.19
_LEGEND_ENTRIES, _LEGEND_LETTERS = 18, 42
_MOST_NAMES = 40
_DASHES, _MARKERS = ("-", "--", ":", "-."), ("o", "s", "^", "D")


class Axis(NamedTuple):
    limits: tuple[float, float]
    ticks: tuple[float, ...]
    labels: tuple[str, ...]
    scale: str = "linear"


def draw_chart(chart: Chart) -> bytes:
    looks = _looks(chart.series)
    entries = [(series.label, look) for series, look in zip(chart.series, looks, strict=True) if series.label]
    if chart.regions is not None and (chart.regions.codes < 0).any():
        entries.insert(0, ("rejected", {"color": FAINT, "linewidth": 8, "solid_capstyle": "butt"}))
    if len(entries) > _LEGEND_ENTRIES:
        entries[_LEGEND_ENTRIES - 1 :] = [
            (f"and {len(entries) - _LEGEND_ENTRIES + 1} more", {"linestyle": ""})
        ]
    entries = [(shortened(label, _LEGEND_LETTERS), look) for label, look in entries]
    # In steps, so that charts whose labels differ a little still share a frame.
    legend = 0.6 + 0.4 * np.ceil(max(text_width(label) for label, _ in entries) / 5.8) if entries else 0.25
    frame = _frame(chart.title, chart.x_label, chart.y_label, *_axes(chart), legend)
    artists = [] if chart.regions is None else [_regions(chart.regions)]
    on_top = sorted(
        zip(chart.series, looks, strict=True), key=lambda pair: {"faint": -1, "bold": 1}.get(pair[0].style, 0)
    )
    for series, look in on_top:
        if series.spread is not None:
            bars = [
                [(x, y - reach), (x, y + reach)]
                for x, y, reach in zip(series.x, series.y, series.spread, strict=True)
            ]
            artists.append(LineCollection(bars, colors=look["color"], linewidths=1, alpha=0.6))
        joined: dict[str, Any] = {"linestyle": ""} if chart.x_names and len(chart.series) == 1 else {}
        artists.append(Line2D(series.x, series.y, **look | joined))
    for artist in artists:
        artist.set(transform=frame.axes.transData, clip_box=frame.axes.bbox)
    return frame.png(artists + _legend(frame, entries))


def _looks(all_series: list[Series]) -> list[dict[str, Any]]:
    looks, coloured = [], 0
    for series in all_series:
        turn, colour = divmod(coloured, len(COLOURS))
        own = {"color": COLOURS[colour], "linestyle": _DASHES[turn % 4], "linewidth": 1.4}
        marked = own | {"marker": _MARKERS[turn % 4], "markersize": 5}
        styles: dict[str, dict[str, Any]] = {
            "line": own,
            "markers": marked | ({"linestyle": ""} if len(series.x) == 1 else {}),
            "points": marked | {"linestyle": "", "markersize": 3.2, "markeredgewidth": 0, "alpha": 0.8},
            "bold": {"color": "black", "linewidth": 2},
            "faint": {"color": FAINT, "linewidth": 0.7},
            "guide": {"color": GREY, "linewidth": 0.8, "linestyle": "--"},
        }
        looks.append(styles[series.style])
        coloured += series.style in ("line", "markers", "points")
    return looks


def _axes(chart: Chart) -> tuple[Axis, Axis]:
    if chart.unit:
        return (_number_axis(np.array([0, 1])),) * 2
    if chart.regions is not None:
        left, right, bottom, top = chart.regions.extent
        return _number_axis(np.array([left, right]), exact=True), _number_axis(
            np.array([bottom, top]), exact=True
        )
    x = np.concatenate([series.x for series in chart.series])
    reaches = [0 if series.spread is None else np.nan_to_num(series.spread) for series in chart.series]
    ends = np.concatenate(
        [one.y + side * reach for one, reach in zip(chart.series, reaches, strict=True) for side in (-1, 1)]
    )
    figures = np.concatenate([series.y for series in chart.series])
    figures, are_figures = figures[np.isfinite(figures)], all(one.style == "markers" for one in chart.series)
    y = _number_axis(np.clip(ends, 0, 1) if ((figures >= 0) & (figures <= 1)).all() else ends)
    # One job that diverges must not flatten all the others.
    if are_figures and len(figures) > 2 and figures.min() > 0 and figures.max() > 20 * np.median(figures):
        powers = 10.0 ** np.arange(np.floor(np.log10(figures.min())), np.log10(figures.max()) + 1)
        marks = powers[:: -(-len(powers) // 8)]
        y = Axis((powers[0], powers[-1]), tuple(marks), tuple(f"{mark:g}" for mark in marks), "log")
    if names := chart.x_names:
        ticks = range(0, len(names), -(-len(names) // _MOST_NAMES))
        return Axis(
            (-0.5, len(names) - 0.5), tuple(ticks), tuple(shortened(names[tick], 34) for tick in ticks)
        ), y
    swept = np.unique(x) if are_figures else x[:0]
    if len(swept) > 2 and swept[0] > 0 and swept[-1] >= 20 * swept[0] and np.median(swept) < swept[-1] / 3:
        places = np.log(swept / swept[0]) / np.log(swept[-1] / swept[0])
        spaced = [0]
        for place in range(1, len(swept)):
            if places[place] - places[spaced[-1]] > 0.025 * (1 + len(f"{swept[place]:g}")):
                spaced.append(place)
        margin = (swept[-1] / swept[0]) ** 0.04
        limits = (swept[0] / margin, swept[-1] * margin)
        return Axis(limits, tuple(swept[spaced]), tuple(f"{tick:g}" for tick in swept[spaced]), "log"), y
    return _number_axis(x, whole=bool(len(swept) and (swept % 1 == 0).all())), y


def _number_axis(values: np.ndarray, exact: bool = False, whole: bool = False) -> Axis:
    """It ends on round numbers, so that charts of like data share a frame."""
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    if high - low <= 1e-9 * abs(high):
        low, high = low - abs(low) / 20, high + (abs(high) / 20 or 1)
    ticks = np.array(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high))
    slack = (high - low) * 1e-6
    inside = ticks[(ticks >= low - slack) & (ticks <= high + slack)]
    if exact or whole:
        ticks = inside
    else:
        ticks = ticks[ticks >= ticks[ticks <= low + slack].max()]
        ticks = ticks[ticks <= ticks[ticks >= high - slack].min()]
        low, high = ticks[0], ticks[-1]
    margin = 0 if exact else (high - low) * 0.025
    ticks = np.where(np.abs(ticks) < slack, 0, ticks)
    return Axis(
        (low - margin, high + margin), tuple(ticks), tuple(f"{tick:.7g}".replace("-", "−") for tick in ticks)
    )


@lru_cache(maxsize=24)
def _frame(title: str, x_label: str, y_label: str, x: Axis, y: Axis, legend: float) -> Frame:
    longest = max(map(text_width, x.labels), default=0)
    upright = longest * len(x.labels) > 50 and x.scale == "linear"
    left = max(_LEFT, 0.4 + 0.08 * max(map(len, y.labels), default=0))
    frame = Frame(
        _SIDE * (1.3 if len(x.labels) > 20 else 1),
        _SIDE,
        (left, 0.55 + upright * 0.07 * longest, legend, 0.35),
    )
    frame.label(title, x_label, y_label)
    frame.axes.set(xscale=x.scale, yscale=y.scale, xlim=x.limits, ylim=y.limits)
    frame.axes.minorticks_off()
    frame.axes.set_xticks(
        x.ticks, x.labels, family=families(*x.labels), rotation=90 * upright, size=TEXT_SIZE - 1.5 * upright
    )
    frame.axes.set_yticks(y.ticks, y.labels)
    frame.axes.grid(color="#e8e8e8", linewidth=0.6)
    return frame


def _regions(regions: Regions) -> Artist:
    left, right, bottom, top = regions.extent
    rows, columns = regions.codes.shape
    corners = np.stack(
        np.meshgrid(np.linspace(left, right, columns + 1), np.linspace(bottom, top, rows + 1)), axis=-1
    )
    tints = np.vstack([0.78 + 0.22 * to_rgba_array(COLOURS), to_rgba_array(FAINT)])
    codes = np.where(regions.codes < 0, -1, regions.codes % len(COLOURS))
    return QuadMesh(corners, facecolors=tints[codes.ravel()], antialiased=False, linewidths=0)


def _legend(frame: Frame, entries: list[tuple[str, dict[str, Any]]]) -> list[Artist]:
    if not entries:
        return []
    inches = frame.figure.dpi_scale_trans
    left, top = np.add(inches.inverted().transform(frame.axes.bbox.max), (0.12, -0.1))
    heights = top - _LEGEND_LINE * np.arange(len(entries))
    keys: list[Artist] = [
        Line2D(left + np.array([0, 0.13, 0.26]), [height] * 3, markevery=[1], transform=inches, **look)
        for height, (_, look) in zip(heights, entries, strict=True)
    ]
    places = np.column_stack([np.full(len(entries), left + 0.33), heights])
    return [
        *keys,
        lettering((label for label, _ in entries), places, inches, TEXT_SIZE - 0.5, "black", False),
    ]
