"""The quick way from a drawing to a PNG: its layout is drawn once and kept. One thread at a time."""

import io
from functools import cache, lru_cache

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Transform
from PIL import Image

from prexp.reports.drawing import COLOURS, DPI, LEGEND_SIZE, SHADES, Drawing, Layout, Lettering, lay_out
from prexp.reports.fonts import drawable, outline

_LEGEND_LINE = 0.19  # inches


class Frame:
    """A layout, drawn, on which any number of drawings can be painted in turn."""

    def __init__(self, layout: Layout) -> None:
        width, height = layout.size
        self._figure = Figure(layout.size, DPI, facecolor="white")
        self._figure.set_layout_engine("none")
        self._canvas = FigureCanvasAgg(self._figure)
        left, bottom = layout.margins.left / width, layout.margins.bottom / height
        self._axes = self._figure.add_axes((left, bottom, layout.width / width, layout.height / height))
        lay_out(self._axes, layout, "left", drawable)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(self._figure.bbox)

    def painted(self, drawing: Drawing) -> Image.Image:
        """The frame with the drawing's data on it."""
        artists: list[Artist] = sorted(drawing.artists, key=Artist.get_zorder)
        for artist in artists:
            artist.set_transform(self._axes.transData)
            artist.set_clip_box(self._axes.bbox)
        if drawing.lettering:
            artists.append(_letters(drawing.lettering, self._axes.transData, centred=True))
        if drawing.legend:
            artists += self._legend(drawing)
        self._canvas.restore_region(self._background)
        for artist in artists:
            artist.set_figure(self._figure)
            artist.draw(self._canvas.get_renderer())
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")

    def _legend(self, drawing: Drawing) -> list[Artist]:
        inches = self._figure.dpi_scale_trans
        corner = inches.inverted().transform(self._axes.bbox.max)
        left = corner[0] + 0.12
        heights = corner[1] - 0.1 - _LEGEND_LINE * np.arange(len(drawing.legend))
        keys = [
            Line2D(left + np.array([0, 0.13, 0.26]), [height] * 3, markevery=[1], transform=inches, **look)
            for height, (_, look) in zip(heights, drawing.legend, strict=True)
        ]
        labels = [label for label, _ in drawing.legend]
        places = np.column_stack([np.full(len(labels), left + 0.33), heights])
        lettering = Lettering(labels, places, LEGEND_SIZE, np.zeros((len(labels), 3)))
        return [*keys, _letters(lettering, inches, centred=False)]


_kept_frame = lru_cache(maxsize=32)(Frame)


def png_of(drawing: Drawing) -> bytes:
    """The drawing, in the colours of the palette."""
    image = _kept_frame(drawing.layout).painted(drawing)
    return png_bytes(image.quantize(palette=_palette(), dither=Image.Dither.NONE))


def png_bytes(image: Image.Image) -> bytes:
    """The image as a PNG file, compressed for speed."""
    file = io.BytesIO()
    image.save(file, "png", compress_level=1, dpi=(DPI, DPI))
    return file.getvalue()


def _letters(lettering: Lettering, transform: Transform, centred: bool) -> Artist:
    """Many short texts as one artist. Laying out a Text for each would take most of a figure's time."""
    letters = PathCollection(
        [outline(text, centred) for text in lettering.texts],
        offsets=lettering.places,
        offset_transform=transform,
        facecolors=lettering.colours,
        linewidths=0,
    )
    letters.set_transform(Affine2D().scale(lettering.size * DPI / 72))
    return letters


@cache
def _palette() -> Image.Image:
    """Each colour's blends with white. With a palette, a PNG is much smaller and quicker to write."""
    inks = [(to_rgb(colour), 15) for colour in COLOURS] + [((0, 0, 0), 23)]
    blends = [np.linspace(ink, 1, steps, endpoint=False) for ink, steps in inks]
    colours = np.vstack([(1, 1, 1), *blends, colormaps[SHADES](np.linspace(0.08, 0.93, 80))[:, :3]])
    palette = Image.new("P", (1, 1))
    palette.putpalette((colours * 255).round().astype(np.uint8).tobytes())
    return palette
