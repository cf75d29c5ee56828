"""Draws a matrix of counts."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import QuadMesh
from matplotlib.colors import Normalize

from prexp.reports.displays import Counts
from prexp.reports.drawing import SHADES, TEXT_SIZE, Axis, Drawing, Layout, Lettering, Margins
from prexp.reports.fonts import shortened_apart, widest

_MOST_NAMES = 60
_MOST_WITH_ZEROS = 12
_COLOURS = colormaps[SHADES].with_extremes(under=(0.96, 0.96, 0.96))


def counts_drawing(matrix: Counts) -> Drawing:
    """A shaded cell for each count, with the count in it where there is room."""
    counts = matrix.counts
    rows, columns = counts.shape
    is_large = max(rows, columns) > _MOST_NAMES
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # The root, so that a rare confusion can still be told from none.
    shades = np.where(counts > 0, 0.08 + 0.85 * np.sqrt(shares), -1)
    corners = np.stack(np.meshgrid(np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5), axis=-1)
    mesh = QuadMesh(corners, cmap=_COLOURS, norm=Normalize(0, 1), antialiased=False, linewidths=0)
    mesh.set_array(shades)
    mesh.set_rasterized(is_large)
    if is_large or not counts.any():
        return Drawing(_layout(matrix), [mesh])
    return Drawing(_layout(matrix), [mesh], _numbers(counts, shades))


def _numbers(counts: np.ndarray, shades: np.ndarray) -> Lettering:
    side = max(counts.shape)
    written = counts > 0 if side > _MOST_WITH_ZEROS else counts >= 0
    rows, columns = np.nonzero(written)
    digits = max(2, len(str(counts.max())))
    size = min(TEXT_SIZE + 2, _cell(side) * 72 * 1.35 / digits)
    colours = np.zeros((len(rows), 3))
    colours[counts[written] == 0] = 0.7
    colours[shades[written] > 0.6] = 1
    texts = [str(count) for count in counts[written].tolist()]
    return Lettering(texts, np.column_stack([columns, rows]), size, colours)


def _cell(count: int) -> float:
    """In inches."""
    return float(np.clip(0.2 * count + 1.6, 2.7, 8.5)) / count


def _layout(matrix: Counts) -> Layout:
    rows, columns = len(matrix.rows), len(matrix.columns)
    cell = _cell(max(rows, columns))
    step = math.ceil(max(rows, columns) / _MOST_NAMES)
    size = min(TEXT_SIZE, cell * step * 72 * 0.8)
    letter = size * 0.64 / 72  # inches

    down = tuple(range(0, rows, step))
    row_names = tuple(shortened_apart([matrix.rows[tick] for tick in down], 26))
    y = Axis((rows - 0.5, -0.5), down, row_names, text_size=size)

    # The last column always has its name, since it may be that of the rejects.
    across = tuple(range((columns - 1) % step, columns, step))
    column_names = tuple(shortened_apart([matrix.columns[tick] for tick in across], 26))
    upright = widest(column_names) * letter > cell * step
    x = Axis((-0.5, columns - 0.5), across, column_names, text_size=size, upright=upright)

    width = cell * columns
    below = widest(column_names) * letter if upright else 0.1
    margins = Margins(0.5 + widest(row_names) * letter, 0.5 + below, max(0.2, 2 - width), 0.4)
    return Layout(
        matrix.title, matrix.column_label, matrix.row_label, x, y, width, cell * rows, margins, spines=False
    )
