"""Which font a text needs, how wide it is, and a quick way to draw many short texts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import takewhile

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


def shortened_apart(texts: Sequence[str], most: int) -> list[str]:
    """Each is shortened, and those that differ still do: they keep the part in which they differ."""
    alike: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        alike.setdefault(shortened(text, most), []).append(text)
    short: dict[str, str] = {}
    for common, group in alike.items():
        own = _by_differences(group, most) if len(group) > 1 else [common]
        short |= zip(group, own, strict=True)
    counts = Counter(short.values())
    for number, text in enumerate([text for text in short if counts[short[text]] > 1], 1):
        short[text] = f"{shortened(text, most - 2 - len(str(number)))} #{number}"
    return [short[text] for text in texts]


def _by_differences(texts: Sequence[str], most: int) -> list[str]:
    """A little of what all begin with, and then each from the word before its first difference."""
    start = _common_length(texts)
    end = _common_length([text[start:][::-1] for text in texts])
    lead = texts[0][max(0, start - most // 3) : start]
    lead = lead.partition(" ")[2] if start > len(lead) and " " in lead.strip() else lead
    short = []
    for text in texts:
        own = shortened(lead + text[start : len(text) - end], most * 2 // 3)
        rest = text[len(text) - end :]
        rest = rest if len(rest) <= 2 else "…"
        room = (most - text_width(own + rest) - 1) * len(text) // text_width(text)
        opening = text[: start - len(lead)]
        short.append((opening if len(opening) <= room else f"{opening[: max(0, room)]}…") + own + rest)
    return short


def _common_length(texts: Sequence[str]) -> int:
    """Of the beginning that they share."""
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))


def text_width(text: str) -> int:
    """In Latin letters, of which a Chinese character is as wide as two."""
    return len(text) + sum(letter >= _FIRST_CJK for letter in text)


def widest(texts: Iterable[str]) -> int:
    """The greatest `text_width`."""
    return max(map(text_width, texts), default=0)


def outline(text: str) -> Path:
    """The text's shape at size 1, to the right of the origin and as far above it as below."""
    return _shape(text)[0]


def text_length(text: str) -> float:
    """That of its outline."""
    return _shape(text)[1]


@lru_cache(maxsize=4096)
def _shape(text: str) -> tuple[Path, float]:
    text = drawable(text) or " "
    vertices, codes = [], []
    length = 0.0
    # Letter by letter is quicker, but in some scripts a letter's form depends on its neighbours.
    for piece in text if text.isascii() else [text]:
        shape, steps, advance = _piece(piece)
        vertices.append(np.add(shape, (length, -_HALF_HEIGHT)))
        codes.append(steps)
        length += advance
    return Path(np.concatenate(vertices), np.concatenate(codes)), length


@lru_cache(maxsize=4096)
def _piece(text: str) -> tuple[np.ndarray, np.ndarray, float]:
    """Its vertices, their codes and its advance, at size 1."""
    scale = text_to_path.FONT_SCALE
    font = FontProperties(family=families(text), size=scale)
    vertices, codes = text_to_path.get_text_path(font, text)
    between_bars = text_to_path.get_text_width_height_descent(f"|{text}|", font, False)[0]
    bars = text_to_path.get_text_width_height_descent("||", font, False)[0]
    return np.reshape(vertices, (-1, 2)) / scale, np.array(codes, np.uint8), (between_bars - bars) / scale
