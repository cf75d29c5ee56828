"""Figures whose fixed parts are drawn once and kept, and the fonts and colours of them all."""

import io
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib import colormaps, font_manager
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D
from PIL import Image

DPI = 160
TEXT_SIZE = 9
GREY, FAINT = "#666666", "#c8c8c8"
# Okabe and Ito's colours, which colour-blind readers tell apart, and four more.
COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#7f3c8d",
    "#8c564b",
    "#b2b200",
    "#11555f",
)
SHADES = "Blues"
STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": TEXT_SIZE,
    "axes.formatter.use_mathtext": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@cache
def _cjk_family() -> str:
    from noto_cjk_sans_otc import FONT_PATH

    font_manager.fontManager.addfont(FONT_PATH)
    own = [font.name for font in font_manager.fontManager.ttflist if font.fname == str(FONT_PATH)]
    return next((name for name in own if name.endswith("Sans CJK SC")), own[0])


def families(*texts: str) -> list[str]:
    """The large font is opened only for text that needs it."""
    return ["DejaVu Sans", _cjk_family()] if max("".join(texts), default="") >= "\u2e80" else ["DejaVu Sans"]


def shortened(text: str, most: int) -> str:
    """To about the width of that many Latin letters. The middle goes, since names often differ at the end."""
    text = " ".join(text.split())
    if (width := text_width(text)) <= most:
        return text
    half = max(1, len(text) * (most - 1) // width // 2)
    return f"{text[:half]}…{text[-half:]}"


def text_width(text: str) -> int:
    return len(text) + sum(letter >= "\u2e80" for letter in text)


@lru_cache(maxsize=4096)
def _glyph(letter: str) -> tuple[np.ndarray, np.ndarray, float]:
    """Its outline and its advance, at size 1."""
    font = FontProperties(family=families(letter), size=text_to_path.FONT_SCALE)
    vertices, codes = text_to_path.get_text_path(font, letter)
    spanned, bars = (
        text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (f"|{letter}|", "||")
    )
    scale = text_to_path.FONT_SCALE
    return np.reshape(vertices, (-1, 2)) / scale, np.array(codes, np.uint8), (spanned - bars) / scale


@lru_cache(maxsize=4096)
def _outline(text: str, centred: bool) -> Path:
    shapes, codes, advances = zip(*map(_glyph, text or " "), strict=True)
    starts = np.cumsum([0, *advances])
    vertices = np.concatenate(
        [np.add(shape, (start, 0)) for shape, start in zip(shapes, starts, strict=False)]
    )
    return Path(vertices - (starts[-1] / 2 * centred, 0.36), np.concatenate(codes))


def lettering(
    texts: Iterable[str], places: Any, transform: Any, size: float, colours: Any, centred: bool
) -> Artist:
    """Many short texts as one artist. Laying out a Text for each would take most of a figure's time."""
    outlines = [_outline(text, centred) for text in texts]
    letters = PathCollection(
        outlines, offsets=places, offset_transform=transform, facecolors=colours, linewidths=0
    )
    letters.set_transform(Affine2D().scale(size * DPI / 72))
    return letters


class Frame:
    """One set of axes, with margins in inches: left, bottom, right, top."""

    def __init__(self, width: float, height: float, margins: Sequence[float]) -> None:
        left, bottom, right, top = margins
        whole = np.array([left + width + right, bottom + height + top])
        self.figure = Figure(tuple(whole), DPI, facecolor="white")
        self.canvas = FigureCanvasAgg(self.figure)
        self.axes = self.figure.add_axes(
            (*np.array([left, bottom]) / whole, *np.array([width, height]) / whole)
        )
        self._background: Any = None

    def label(self, title: str, x_label: str, y_label: str) -> None:
        font = families(title, x_label, y_label)
        self.axes.set_title(title, family=font, size=TEXT_SIZE + 1.5, loc="left", y=1.0)
        self.axes.set_xlabel(shortened(x_label, 60), family=font)
        self.axes.set_ylabel(shortened(y_label, 55), family=font)

    def png(self, artists: Iterable[Artist] = (), any_colour: bool = False) -> bytes:
        if self._background is None:
            self.canvas.draw()
            self._background = self.canvas.copy_from_bbox(self.figure.bbox)
        self.canvas.restore_region(self._background)
        for artist in artists:
            artist.set_figure(self.figure)
            artist.draw(self.canvas.get_renderer())
        image, file = Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB"), io.BytesIO()
        if not any_colour:
            image = image.quantize(palette=_palette(), dither=Image.Dither.NONE)
        image.save(file, "png", compress_level=1, dpi=(DPI, DPI))
        return file.getvalue()


@cache
def _palette() -> Image.Image:
    """Each colour's blends with white. With a palette, a PNG is much smaller and quicker to write."""
    inks = [(to_rgb(colour), 15) for colour in COLOURS] + [((0, 0, 0), 23)]
    blends = [np.linspace(ink, 1, steps, endpoint=False) for ink, steps in inks]
    colours = np.vstack([(1, 1, 1), *blends, colormaps[SHADES](np.linspace(0.08, 0.93, 80))[:, :3]])
    palette = Image.new("P", (1, 1))
    palette.putpalette((colours * 255).round().astype(np.uint8).tobytes())
    return palette
