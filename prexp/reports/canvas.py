"""The quick way from a drawing to pixels. One thread at a time.

It paints on matplotlib's renderer directly, since a Figure with Axes takes ten times as long as all the rest.
"""

import textwrap
from functools import cache, lru_cache
from typing import Unpack

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.scale import LogTransform
from matplotlib.transforms import (
    Affine2D,
    Bbox,
    BboxTransform,
    IdentityTransform,
    Transform,
    blended_transform_factory,
)
from PIL import Image

from prexp.reports.drawing import (
    COLOURS,
    DPI,
    GREY,
    GRID,
    LEGEND_SIZE,
    SHADES,
    TEXT_SIZE,
    TICK_LENGTH,
    TITLE_SIZE,
    Drawing,
    Layout,
    Look,
)
from prexp.reports.fonts import outline, shortened, text_length

Colour = tuple[float, ...]
_BLACK = (0.0, 0.0, 0.0)
_POINT = DPI / 72  # pixels
_TICK_PAD, _LABEL_PAD = 4 * _POINT, 7 * _POINT
_LEGEND_LINE = 0.19 * DPI
_NAME_LETTERS, _NAME_LINES, _NAME_LINE = 40, 3, round(0.17 * DPI)


class Sheet:
    """White pixels to draw on. Places are in pixels from the lower left corner, and sizes in points."""

    def __init__(self, width: int, height: int) -> None:
        self.renderer = RendererAgg(width, height, DPI)
        np.asarray(self.renderer.buffer_rgba()).fill(255)

    def write(
        self,
        text: str,
        place: tuple[float, float],
        size: float,
        anchor: float = 0.5,
        upright: bool = False,
        colour: Colour = _BLACK,
    ) -> None:
        """`anchor` is the share of the text's length that comes before the place."""
        placing = Affine2D().translate(-anchor * text_length(text), 0).scale(size * _POINT)
        pen = self.renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        self.renderer.draw_path(
            pen, outline(text), placing.rotate_deg(90 * upright).translate(*place), colour
        )

    def rule(self, start: tuple[float, float], end: tuple[float, float], colour: str, width: float) -> None:
        """A straight line."""
        pen = self.renderer.new_gc()
        pen.set_foreground(colour)
        pen.set_linewidth(width)
        pen.set_capstyle("projecting")
        self.renderer.draw_path(pen, Path([start, end]), IdentityTransform())

    def pixels(self) -> np.ndarray:
        """What has been drawn, with each pixel's four bytes as one number. It is no copy."""
        return np.asarray(self.renderer.buffer_rgba()).view(np.uint32)[..., 0]

    def image(self) -> Image.Image:
        """A copy of what has been drawn."""
        return Image.fromarray(np.asarray(self.renderer.buffer_rgba())).convert("RGB")


class Frame:
    """A layout, drawn, on which any number of drawings can be painted in turn."""

    def __init__(self, layout: Layout) -> None:
        width, height = (round(inches * DPI) for inches in layout.size)
        self._sheet = Sheet(width, height)
        corner = (layout.margins.left, layout.margins.bottom)
        self._box = Bbox.from_bounds(*np.multiply([*corner, layout.width, layout.height], DPI))
        self._to_pixels = _to_pixels(layout, self._box)
        self._draw_lines(layout)
        self._draw_texts(layout)
        self._background = self._sheet.pixels().copy()
        self._background_codes = np.asarray(in_palette(self._sheet.image()))

    def painted(self, drawing: Drawing) -> Image.Image:
        """The frame with the drawing's data on it."""
        self._paint(drawing)
        return self._sheet.image()

    def painted_in_palette(self, drawing: Drawing) -> Image.Image:
        """Only the pixels that the drawing changed are looked up in the palette, which is much quicker."""
        self._paint(drawing)
        pixels, codes = self._sheet.pixels(), self._background_codes.copy()
        changed = pixels != self._background
        if count := np.count_nonzero(changed):
            colours = Image.frombytes("RGB", (int(count), 1), pixels[changed].tobytes(), "raw", "RGBX")
            codes[changed] = np.asarray(in_palette(colours))[0]
        image = Image.fromarray(codes)
        image.putpalette(_palette().getpalette() or [])
        return image

    def _paint(self, drawing: Drawing) -> None:
        renderer = self._sheet.renderer
        self._sheet.pixels()[:] = self._background
        for artist in sorted(drawing.artists, key=Artist.get_zorder):
            artist.set(transform=self._to_pixels, clip_box=self._box, rasterized=False)
            artist.draw(renderer)
        if lettering := drawing.lettering:
            places = self._to_pixels.transform(lettering.places)
            for text, place, colour in zip(lettering.texts, places, lettering.colours, strict=True):
                self._sheet.write(text, place, lettering.size, colour=tuple(colour))
        left = self._box.x1 + 0.12 * DPI
        for line, (label, look) in enumerate(drawing.legend):
            height = self._box.y1 - 0.1 * DPI - line * _LEGEND_LINE
            _legend_key(left, height, **look).draw(renderer)
            self._sheet.write(label, (left + 0.33 * DPI, height), LEGEND_SIZE, anchor=0)

    def _tick_places(self, layout: Layout) -> tuple[list[float], list[float]]:
        across = [self._to_pixels.transform((tick, layout.y.limits[0]))[0] for tick in layout.x.ticks]
        down = [self._to_pixels.transform((layout.x.limits[0], tick))[1] for tick in layout.y.ticks]
        return across, down

    def _draw_lines(self, layout: Layout) -> None:
        (left, bottom), (right, top) = self._box.get_points()
        across, down = self._tick_places(layout)
        if layout.grid:
            lines = [((x, bottom), (x, top)) for x in across] + [((left, y), (right, y)) for y in down]
            for start, end in lines:
                self._sheet.rule(start, end, GRID, 0.6)
        if layout.spines:
            tick = TICK_LENGTH * _POINT
            lines = [((left, bottom), (right, bottom)), ((left, bottom), (left, top))]
            lines += [((x, bottom), (x, bottom - tick)) for x in across]
            lines += [((left, y), (left - tick, y)) for y in down]
            for start, end in lines:
                self._sheet.rule(start, end, "black", 0.8)

    def _draw_texts(self, layout: Layout) -> None:
        (left, bottom), (right, top) = self._box.get_points()
        x, y, write = layout.x, layout.y, self._sheet.write
        across, down = self._tick_places(layout)
        gap = _TICK_PAD + TICK_LENGTH * _POINT * layout.spines
        for place, label in zip(across, x.labels, strict=True):
            if x.upright:
                write(label, (place, bottom - gap), x.text_size, anchor=1, upright=True)
            else:
                write(label, (place, bottom - gap - 0.4 * x.text_size * _POINT), x.text_size)
        for place, label in zip(down, y.labels, strict=True):
            write(label, (left - gap, place), y.text_size, anchor=1)

        below = (max(map(text_length, x.labels), default=0) if x.upright else 1) * x.text_size * _POINT
        beside = max(map(text_length, y.labels), default=0) * y.text_size * _POINT
        gap += _LABEL_PAD
        x_label, y_label = layout.axis_labels
        write(x_label, ((left + right) / 2, max(_LABEL_PAD, bottom - gap - below)), TEXT_SIZE)
        write(y_label, (max(_LABEL_PAD, left - gap - beside), (bottom + top) / 2), TEXT_SIZE, upright=True)
        # A long title moves to the left, and then shrinks.
        room = self._sheet.renderer.width - 2 * _TICK_PAD
        size = min(TITLE_SIZE, room / _POINT / (text_length(layout.title) or 1))
        start = min(left, _TICK_PAD + room - text_length(layout.title) * size * _POINT)
        write(layout.title, (start, top + 10 * _POINT), size, anchor=0)


@lru_cache(maxsize=256)
def _legend_key(left: float, height: float, **look: Unpack[Look]) -> Line2D:
    """Making a line takes as long as drawing it."""
    return Line2D(left + DPI * np.array([0, 0.13, 0.26]), [height] * 3, markevery=[1], **look)


def _to_pixels(layout: Layout, box: Bbox) -> Transform:
    scales = [LogTransform(10) if axis.scale == "log" else Affine2D() for axis in (layout.x, layout.y)]
    scaling = blended_transform_factory(*scales)
    corners = scaling.transform(np.column_stack([layout.x.limits, layout.y.limits]).astype(float))
    return scaling + BboxTransform(Bbox(corners), box)


_kept_frame = lru_cache(maxsize=32)(Frame)


def image_of(drawing: Drawing) -> Image.Image:
    """The drawing, in the colours of the palette."""
    return _kept_frame(drawing.layout).painted_in_palette(drawing)


@lru_cache(maxsize=4)
def name_tag(name: str) -> Image.Image:
    """A job's name, in lines that even the narrowest picture has room for."""
    lines = textwrap.wrap(shortened(name, _NAME_LETTERS * _NAME_LINES - 20), _NAME_LETTERS) or [""]
    margin = round(0.08 * DPI)
    width = margin + round(max(map(text_length, lines)) * TEXT_SIZE * _POINT) + 2
    sheet = Sheet(width, margin + _NAME_LINE * len(lines))
    for place, line in enumerate(reversed(lines)):
        sheet.write(line, (margin, (place + 0.5) * _NAME_LINE), TEXT_SIZE, anchor=0, colour=to_rgb(GREY))
    return in_palette(sheet.image())


def in_palette(image: Image.Image) -> Image.Image:
    """With a palette, a PNG is much smaller and quicker to write."""
    return image.quantize(palette=_palette(), dither=Image.Dither.NONE)


@cache
def _palette() -> Image.Image:
    """White comes first, and then each colour's blends with it."""
    inks = [(to_rgb(colour), 15) for colour in COLOURS] + [((0, 0, 0), 23)]
    blends = [np.linspace(ink, 1, steps, endpoint=False) for ink, steps in inks]
    colours = np.vstack([(1, 1, 1), *blends, colormaps[SHADES](np.linspace(0.08, 0.93, 80))[:, :3]])
    palette = Image.new("P", (1, 1))
    palette.putpalette((colours * 255).round().astype(np.uint8).tobytes())
    return palette
