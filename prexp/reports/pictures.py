"""Draws a gallery of images, and a critical-difference diagram."""

import numpy as np
from PIL import Image

from prexp.reports.canvas import COLOURS, GREY, TEXT_SIZE, Frame, families, lettering, shortened, text_width
from prexp.reports.displays import Gallery, Ranks

_ACROSS, _TILE = 6, 1.15


def draw_gallery(gallery: Gallery) -> bytes:
    rows, pitch = -(-len(gallery.images) // _ACROSS), 1.25
    frame = Frame(_ACROSS * _TILE, rows * _TILE * pitch, (0.15, 0.05, 0.1, 0.4))
    frame.label(gallery.title, "", "")
    frame.axes.set(xlim=(0, _ACROSS), ylim=(rows * pitch, 0))
    frame.axes.set_axis_off()
    low, span = gallery.images.min(), np.ptp(gallery.images) or 1
    texts, places = [], []
    for place, (pixels, caption) in enumerate(zip(gallery.images, gallery.captions, strict=True)):
        row, column = divmod(place, _ACROSS)
        height, width = np.array(pixels.shape[:2]) / max(pixels.shape[:2]) * 0.85
        left, top = frame.axes.transData.transform((column + (1 - width) / 2, row * pitch + height))
        size = tuple(np.maximum(1, np.array([width, height]) * _TILE * frame.figure.dpi).astype(int))
        tile = Image.fromarray(((pixels - low) / span * 255).astype(np.uint8)).resize(
            size, Image.Resampling.NEAREST
        )
        frame.figure.figimage(np.asarray(tile.convert("RGB")), round(left), round(top))
        for line, text in enumerate(caption.split("\n", 1)):
            texts.append(shortened(text, 21))
            places.append((column + 0.5, row * pitch + 0.95 + 0.12 * line))
    captions = lettering(texts, places, frame.axes.transData, TEXT_SIZE - 2, "black", True)
    return frame.png([captions], any_colour=True)


def draw_ranks(ranks: Ranks) -> bytes:
    count, names = len(ranks.names), [shortened(name, 40) for name in ranks.names]
    frame = Frame(4, 0.3 * count + 0.6, (0.3 + 0.08 * max(map(text_width, names)), 0.55, 0.25, 0.4))
    frame.label(
        f"Critical difference: {ranks.critical_difference:.2f}",
        "Mean rank (a bar joins those that do not differ)",
        "",
    )
    axes, reached = frame.axes, 0
    axes.set(xlim=(0.8, count + 0.2), ylim=(count - 0.4, -0.6))
    axes.set_xticks(range(1, count + 1, -(-count // 12)))
    axes.set_yticks(range(count), names, family=families(*names))
    axes.hlines(range(count), 0.8, ranks.mean_ranks, GREY, ":", linewidth=0.7)
    for first, rank in enumerate(ranks.mean_ranks):
        last = int(np.searchsorted(ranks.mean_ranks, rank + ranks.critical_difference)) - 1
        if last > max(first, reached):
            axes.plot([rank, ranks.mean_ranks[last]], [first - 0.3] * 2, color="black", linewidth=2.5)
            axes.vlines(ranks.mean_ranks[last], first - 0.3, last, GREY, linewidth=0.5)
            reached = last
    axes.plot(ranks.mean_ranks, range(count), "o", color=COLOURS[0])
    return frame.png()
