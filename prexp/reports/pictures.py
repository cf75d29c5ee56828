"""Draws a gallery of images, and a critical-difference diagram."""

import math

import numpy as np
from matplotlib.collections import Collection, LineCollection
from matplotlib.lines import Line2D
from PIL import Image

from prexp.reports.canvas import Frame
from prexp.reports.displays import Gallery, Ranks
from prexp.reports.drawing import COLOURS, DPI, GREY, TEXT_SIZE, Axis, Drawing, Layout, Lettering, Margins
from prexp.reports.fonts import shortened, shortened_apart, widest

_ACROSS = 6
_TILE = 1.15  # inches, and the unit of a gallery's axes
_PITCH = 1.25  # from one row to the next, in tiles
_MARGINS = Margins(0.15, 0.05, 0.1, 0.4)


def gallery_image(gallery: Gallery) -> Image.Image:
    """The images in rows, each over its caption."""
    height = math.ceil(len(gallery.images) / _ACROSS) * _PITCH
    x, y = Axis((0, _ACROSS)), Axis((height, 0))
    layout = Layout(gallery.title, "", "", x, y, _ACROSS * _TILE, height * _TILE, _MARGINS, spines=False)
    page = Frame(layout).painted(Drawing(layout, lettering=_captions(gallery.captions)))
    if gallery.images.ndim == 3:
        page = page.convert("L")
    darkest = gallery.images.min()
    span = np.ptp(gallery.images) or 1
    for place, pixels in enumerate(gallery.images):
        row, column = divmod(place, _ACROSS)
        zoom = 0.85 * _TILE * DPI / max(pixels.shape[:2])
        size = (max(1, int(pixels.shape[1] * zoom)), max(1, int(pixels.shape[0] * zoom)))
        tile = Image.fromarray(((pixels - darkest) / span * 255).astype(np.uint8))
        left = (_MARGINS.left + (column + 0.5) * _TILE) * DPI - size[0] / 2
        top = (_MARGINS.top + row * _PITCH * _TILE) * DPI
        page.paste(tile.resize(size, Image.Resampling.NEAREST), (round(left), round(top)))
    return page


def _captions(captions: list[str]) -> Lettering:
    texts, places = [], []
    for place, caption in enumerate(captions):
        row, column = divmod(place, _ACROSS)
        for line, text in enumerate(caption.split("\n", 1)):
            texts.append(shortened(text, 21))
            places.append((column + 0.5, row * _PITCH + 0.95 + 0.12 * line))
    return Lettering(texts, np.array(places), TEXT_SIZE - 2, np.zeros((len(texts), 3)))


def ranks_drawing(ranks: Ranks) -> Drawing:
    """A dot at each method's mean rank, and a bar over each run of methods that do not differ."""
    means = ranks.mean_ranks
    leaders = [[(0.8, place), (mean, place)] for place, mean in enumerate(means)]
    artists: list[Line2D | Collection] = [
        LineCollection(leaders, colors=GREY, linestyles=":", linewidths=0.7)
    ]
    ends = ranks.alike_up_to or np.searchsorted(means, np.add(means, ranks.critical_difference)) - 1
    reached = 0
    for first, mean in enumerate(means):
        last = int(ends[first])
        if last > max(first, reached):
            height = first - 0.3
            artists.append(Line2D([mean, means[last]], [height, height], color="black", linewidth=2.5))
            artists.append(Line2D([means[last], means[last]], [height, last], color=GREY, linewidth=0.5))
            reached = last
    artists.append(Line2D(means, range(len(means)), marker="o", linestyle="", color=COLOURS[0]))
    return Drawing(_ranks_layout(ranks), artists)


def _ranks_layout(ranks: Ranks) -> Layout:
    count = len(ranks.names)
    title = "Wilcoxon's tests, with Holm's adjustment"
    if not ranks.alike_up_to:
        title = f"Critical difference: {ranks.critical_difference:.2f}"
    names = tuple(shortened_apart(ranks.names, 40))
    ticks = tuple(range(1, count + 1, math.ceil(count / 12)))
    return Layout(
        title=title,
        x_label="Mean rank (a bar joins those that do not differ)",
        y_label="",
        x=Axis((0.8, count + 0.2), ticks, tuple(map(str, ticks))),
        y=Axis((count - 0.4, -0.6), tuple(range(count)), names),
        width=4,
        height=0.3 * count + 0.6,
        margins=Margins(0.3 + 0.08 * widest(names), 0.55, 0.25, 0.4),
    )
