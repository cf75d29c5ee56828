"""Which font a text needs, how wide it is, and a quick way to draw many short texts."""

from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np
from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

_FAMILY = "DejaVu Sans"
_FIRST_CJK = "\u2e80"
_HALF_HEIGHT = 0.36  # of a capital letter, at size 1


@cache
def _cjk_family() -> str:
    from noto_cjk_sans_otc import FONT_PATH

    font_manager.fontManager.addfont(FONT_PATH)
    own = [font.name for font in font_manager.fontManager.ttflist if font.fname == str(FONT_PATH)]
    return next((name for name in own if name.endswith("Sans CJK SC")), own[0])


def families(*texts: str) -> list[str]:
    """The fonts for these texts. The large one is opened only for text that needs it."""
    if max("".join(texts), default="") >= _FIRST_CJK:
        return [_FAMILY, _cjk_family()]
    return [_FAMILY]


def drawable(text: str) -> str:
    """With a box for each letter that no font has, of which matplotlib would warn in vain."""
    return "".join(letter if _has_glyph(letter) else "□" for letter in text)


@lru_cache(maxsize=4096)
def _has_glyph(letter: str) -> bool:
    if letter.isascii():
        return letter.isprintable()
    paths = (font_manager.findfont(FontProperties(family=[name])) for name in families(letter))
    return any(font_manager.get_font(path).get_char_index(ord(letter)) for path in paths)


def shortened(text: str, most: int) -> str:
    """To about the width of that many Latin letters. The middle goes, since names often differ at the end."""
    text = " ".join(text.split())
    width = text_width(text)
    if width <= most:
        return text
    half = max(1, len(text) * (most - 1) // width // 2)
    return f"{text[:half]}…{text[-half:]}"


def text_width(text: str) -> int:
    """In Latin letters, of which a Chinese character is as wide as two."""
    return len(text) + sum(letter >= _FIRST_CJK for letter in text)


def widest(texts: Iterable[str]) -> int:
    """The greatest `text_width`."""
    return max(map(text_width, texts), default=0)


@lru_cache(maxsize=4096)
def outline(text: str, centred: bool) -> Path:
    """The text's shape at size 1, around the origin or to the right of it."""
    vertices, codes = [], []
    width = 0.0
    for letter in drawable(text) or " ":
        shape, steps, advance = _glyph(letter)
        vertices.append(np.add(shape, (width, 0)))
        codes.append(steps)
        width += advance
    origin = (width / 2 if centred else 0, _HALF_HEIGHT)
    return Path(np.concatenate(vertices) - origin, np.concatenate(codes))


@lru_cache(maxsize=4096)
def _glyph(letter: str) -> tuple[np.ndarray, np.ndarray, float]:
    """Its vertices, their codes and its advance, at size 1."""
    scale = text_to_path.FONT_SCALE
    font = FontProperties(family=families(letter), size=scale)
    vertices, codes = text_to_path.get_text_path(font, letter)
    between_bars = text_to_path.get_text_width_height_descent(f"|{letter}|", font, False)[0]
    bars = text_to_path.get_text_width_height_descent("||", font, False)[0]
    return np.reshape(vertices, (-1, 2)) / scale, np.array(codes, np.uint8), (between_bars - bars) / scale
