"""Draws the classes of a grid's cells: the truth, the decisions, and where they differ."""

from dataclasses import dataclass

import numpy as np
from matplotlib.colors import to_hex, to_rgb
from PIL import Image

from prexp.reports.canvas import Frame
from prexp.reports.displays import Picture
from prexp.reports.drawing import COLOURS, DPI, TEXT_SIZE, Axis, Drawing, Layout, Lettering, Look, Margins
from prexp.reports.fonts import shortened, shortened_apart, widest

# Besides the classes, a cell may be one of these.
EMPTY, UNTESTED, REJECTED, RIGHT, WRONG = range(-5, 0)
_MARKS = ("#ffffff", "#ededed", "#000000", "#b8b8b8", "#e00000")
_MARK_NAMES = {UNTESTED: "not tested", REJECTED: "rejected", RIGHT: "right", WRONG: "wrong"}
_HEADINGS = ("Truth", "Decisions", "Errors")
_SIDE, _GAP, _HEADING, _LEGEND_LINE = 2.4, 0.12, 0.25, 0.19  # inches
SIDE_PIXELS = round(_SIDE * DPI)


def _colours() -> np.ndarray:
    """Each colour, then each of them pale, then dark; and last, those of the marks."""
    plain = np.array([to_rgb(colour) for colour in COLOURS])
    return np.vstack([plain, 0.55 + 0.45 * plain, 0.55 * plain, [to_rgb(colour) for colour in _MARKS]])


_COLOURS = _colours()
_MOST_CLASSES = len(_COLOURS) - len(_MARKS)


@dataclass(frozen=True)
class Maps(Picture):
    """A row of three maps for each scene."""

    title: str
    classes: tuple[str, ...]
    scenes: dict[str, np.ndarray]  # by name: 3 × rows × columns, of class codes and marks

    def image(self) -> Image.Image:
        """The maps, beside a key to their colours."""
        zooms = [SIDE_PIXELS / max(cells.shape[1:]) for cells in self.scenes.values()]
        sizes = [
            (max(1, round(cells.shape[2] * zoom)), max(1, round(cells.shape[1] * zoom)))
            for cells, zoom in zip(self.scenes.values(), zooms, strict=True)
        ]
        tops = np.cumsum([0, *(height / DPI + _HEADING + _GAP for _, height in sizes)])
        lefts = (_SIDE + _GAP) * np.arange(len(_HEADINGS))
        legend = self._legend()
        width, height = lefts[-1] + _SIDE, max(tops[-1], _LEGEND_LINE * (len(legend) + 1))
        margins = Margins(0.15, 0.05, 0.6 + 0.075 * widest(label for label, _ in legend), 0.4)
        x, y = Axis((0, width)), Axis((height, 0))
        layout = Layout(self.title, "", "", x, y, width, height, margins, spines=False)
        texts = [
            f"{text}: {shortened(name, 22)}" if name else text for name in self.scenes for text in _HEADINGS
        ]
        places = [(left + _SIDE / 2, top + _HEADING / 2) for top in tops[:-1] for left in lefts]
        lettering = Lettering(texts, np.array(places), TEXT_SIZE, np.zeros((len(texts), 3)))
        page = Frame(layout).painted(Drawing(layout, lettering=lettering, legend=legend))
        for maps, size, top in zip(self.scenes.values(), sizes, tops, strict=False):
            for cells, left in zip(maps, lefts, strict=True):
                tile = Image.fromarray((255 * _colour_of(cells)).round().astype(np.uint8))
                across = (margins.left + left + _SIDE / 2) * DPI - size[0] / 2
                corner = (round(across), round((margins.top + top + _HEADING) * DPI))
                page.paste(tile.resize(size, Image.Resampling.NEAREST), corner)
        return page

    def _legend(self) -> list[tuple[str, Look]]:
        shown = np.unique(np.concatenate([cells.ravel() for cells in self.scenes.values()]))
        names = dict(enumerate(shortened_apart(self.classes[:_MOST_CLASSES], 24))) | _MARK_NAMES
        legend = [(name, _swatch(code)) for code, name in names.items() if code in shown]
        if shown[-1] >= _MOST_CLASSES:
            legend.append(("more classes repeat colours", {"linestyle": ""}))
        return legend


def _colour_of(codes: np.ndarray) -> np.ndarray:
    return _COLOURS[np.where(codes < 0, codes, codes % _MOST_CLASSES)]


def _swatch(code: int) -> Look:
    return {"color": to_hex(tuple(_colour_of(np.array(code)))), "linewidth": 8, "solid_capstyle": "butt"}
