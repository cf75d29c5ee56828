"""Draws a matrix of counts."""

from functools import lru_cache

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.collections import QuadMesh

from prexp.reports.canvas import SHADES, TEXT_SIZE, Frame, families, lettering, shortened, text_width
from prexp.reports.displays import Counts

_MOST_NAMES = 60


def draw_counts(matrix: Counts) -> bytes:
    counts = matrix.counts
    frame = _frame(matrix.title, matrix.row_label, matrix.column_label, matrix.rows, matrix.columns)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # The root, so that a rare confusion can still be told from none.
    shades = np.where(counts > 0, 0.08 + 0.85 * np.sqrt(shares), 0)
    corners = np.stack(np.meshgrid(*(np.arange(size + 1) - 0.5 for size in counts.shape[::-1])), axis=-1)
    colours = np.where(counts.reshape(-1, 1) > 0, colormaps[SHADES](shades.ravel()), (0.96, 0.96, 0.96, 1))
    artists: list[Artist] = [
        QuadMesh(corners, facecolors=colours, antialiased=False, linewidths=0, transform=frame.axes.transData)
    ]
    if max(counts.shape) <= _MOST_NAMES and counts.any():
        rows, columns = np.nonzero(counts if max(counts.shape) > 12 else counts >= 0)
        size = min(TEXT_SIZE + 2, _cell(max(counts.shape)) * 72 * 1.35 / max(2, len(str(counts.max()))))
        inks = np.where(
            shades[rows, columns, None] > 0.6, 1.0, np.where(counts[rows, columns, None], 0.0, 0.7)
        ) * np.ones(3)
        numbers = map(str, counts[rows, columns].tolist())
        artists.append(
            lettering(numbers, np.column_stack([columns, rows]), frame.axes.transData, size, inks, True)
        )
    return frame.png(artists)


def _cell(count: int) -> float:
    """In inches."""
    return float(np.clip(0.2 * count + 1.6, 2.7, 8.5)) / count


@lru_cache(maxsize=8)
def _frame(
    title: str, row_label: str, column_label: str, rows: tuple[str, ...], columns: tuple[str, ...]
) -> Frame:
    cell, step = _cell(max(len(rows), len(columns))), -(-max(len(rows), len(columns)) // _MOST_NAMES)
    # The last column always has its name, since it may be that of the rejects.
    down, across = range(0, len(rows), step), range(len(columns) - 1, -1, -step)
    left, below = (
        [shortened(names[tick], 26) for tick in ticks] for names, ticks in ((rows, down), (columns, across))
    )
    size = min(TEXT_SIZE, cell * step * 72 * 0.8)
    left_width, below_width = (max(map(text_width, names)) * size * 0.64 / 72 for names in (left, below))
    upright = below_width > cell * step
    width = cell * len(columns)
    frame = Frame(
        width,
        cell * len(rows),
        (0.5 + left_width, 0.5 + (below_width if upright else 0.1), max(0.2, 2 - width), 0.4),
    )
    frame.label(title, column_label, row_label)
    frame.axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    frame.axes.spines[:].set_visible(False)
    frame.axes.tick_params(length=0)
    frame.axes.set_xticks(across, below, family=families(*below), size=size, rotation=90 * upright)
    frame.axes.set_yticks(down, left, family=families(*left), size=size)
    return frame
