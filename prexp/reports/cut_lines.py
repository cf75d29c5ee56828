"""Draws images of lines, with a box around each piece that was cut from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from prexp.reports.canvas import Frame
from prexp.reports.displays import Picture
from prexp.reports.drawing import COLOURS, DPI, TEXT_SIZE, Axis, Drawing, Layout, Lettering, Margins
from prexp.reports.fonts import shortened

_WIDTH, _HEIGHT, _CAPTIONS, _GAP = 7.2, 0.55, 0.5, 0.15  # inches
_MARGINS = Margins(0.15, 0.05, 0.15, 0.4)
_LETTERS_AN_INCH = 12


class CutLine(NamedTuple):
    """An image, with two lines of text to go under it."""

    pixels: np.ndarray
    boxes: np.ndarray  # each piece's left, top, right and bottom
    captions: tuple[str, str]


@dataclass(frozen=True)
class CutLines(Picture):
    """As many side by side as the widest leaves room for."""

    title: str
    lines: Sequence[CutLine]

    def image(self) -> Image.Image:
        """Neighbouring boxes differ in colour, so that a cut between them can be seen."""
        widest = max(line.pixels.shape[1] / line.pixels.shape[0] for line in self.lines) * _HEIGHT
        across = int(np.clip(_WIDTH // widest, 1, 3))
        cell, pitch = _WIDTH / across, _HEIGHT + _CAPTIONS
        height = math.ceil(len(self.lines) / across) * pitch
        x, y = Axis((0, _WIDTH)), Axis((height, 0))
        layout = Layout(self.title, "", "", x, y, _WIDTH, height, _MARGINS, spines=False)
        rows, columns = np.divmod(np.arange(len(self.lines)), across)
        middles, feet = (columns + 0.5) * cell, rows * pitch + _HEIGHT
        texts = [
            shortened(text, int(cell * _LETTERS_AN_INCH)) for line in self.lines for text in line.captions
        ]
        places = np.column_stack([middles.repeat(2), (feet[:, None] + [0.12, 0.28]).ravel()])
        lettering = Lettering(texts, places, TEXT_SIZE - 1, np.zeros((len(texts), 3)))
        page = Frame(layout).painted(Drawing(layout, lettering=lettering))
        for line, middle, foot in zip(self.lines, middles, feet, strict=True):
            tile = _boxed(line, cell - _GAP)
            left, top = (
                (_MARGINS.left + middle) * DPI - tile.width / 2,
                (_MARGINS.top + foot) * DPI - tile.height,
            )
            page.paste(tile, (round(left), round(top)))
        return page


def _boxed(line: CutLine, room: float) -> Image.Image:
    height, width = line.pixels.shape
    zoom = DPI * min(_HEIGHT / height, room / width)
    size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
    tile = Image.fromarray(line.pixels).resize(size, Image.Resampling.BILINEAR).convert("RGB")
    pen = ImageDraw.Draw(tile)
    for place, box in enumerate(line.boxes * zoom):
        pen.rectangle((box + np.array([-1, -1, 1, 1])).tolist(), outline=COLOURS[place % 2], width=2)
    return tile
