"""Cuts the image of a line into its characters. It learns nothing, and never sees a transcript."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from prexp.core.schema.line_keys import Cutting

_WORKING_HEIGHT = 96
_PREVIEW_HEIGHT = 32
_LEAST_CONTRAST = 16  # of 255
_TOUCHING = np.ones((3, 3))


class Cut(NamedTuple):
    pieces: np.ndarray  # characters × side × side, from the left; ink is 255
    boxes: np.ndarray  # each piece's left, top, right and bottom in `preview`
    preview: np.ndarray


class _Part(NamedTuple):
    """Some blots of ink, and the box around them."""

    left: int
    top: int
    right: int
    bottom: int
    area: int
    tallest: int  # the height of its tallest blot
    blots: tuple[int, ...]

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def box(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def with_(self, other: "_Part") -> "_Part":
        return _Part(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
            self.area + other.area,
            max(self.tallest, other.tallest),
            self.blots + other.blots,
        )


def cut(image: Image.Image, keys: Cutting) -> Cut:
    """`image` is grey."""
    image = _at_most(image, _WORKING_HEIGHT)
    ink = _ink(np.asarray(image, float), keys.ink)
    blots, _ = ndimage.label(ink > max(_otsu(ink), _LEAST_CONTRAST), _TOUCHING)
    characters = _characters(blots, keys)
    boxes = np.array([part[:4] for part in characters], float).reshape(-1, 4)
    usual = np.median(boxes[:, 3] - boxes[:, 1]) if characters else 0
    owners = _owners(blots, characters)
    pieces = [
        _piece(ink[part.box] * (owners[part.box] == number), usual, keys.image_size)
        for number, part in enumerate(characters, 1)
    ]
    preview = _at_most(image, _PREVIEW_HEIGHT)
    return Cut(
        np.array(pieces, np.uint8).reshape(-1, keys.image_size, keys.image_size),
        boxes * preview.height / image.height,
        np.asarray(preview),
    )


def _at_most(image: Image.Image, height: int) -> Image.Image:
    if image.height <= height:
        return image
    width = max(1, round(image.width * height / image.height))
    return image.resize((width, height), Image.Resampling.BOX)


def _ink(grey: np.ndarray, tone: str) -> np.ndarray:
    """How far each pixel stands out from the ground around it, so that uneven light does no harm."""
    window = max(3, len(grey) // 2)
    if tone == "auto":  # Ink is rarer than ground, so it makes the longer tail.
        detail = grey - ndimage.uniform_filter(grey, len(grey))
        tone = "light" if np.mean(detail * detail * detail) > 0 else "dark"
    bright = grey if tone == "light" else 255 - grey
    return bright - ndimage.grey_opening(bright, window)


def _otsu(values: np.ndarray) -> float:
    """The threshold that leaves the most variance between its two sides."""
    counts = np.bincount(values.astype(int).ravel(), minlength=256).astype(float)
    below, sums = np.cumsum(counts), np.cumsum(counts * np.arange(256))
    between = (sums[-1] * below - sums * below[-1]) ** 2 / np.maximum(below * (below[-1] - below), 1)
    return float(np.mean(np.flatnonzero(between == between.max())) + 0.5)


def _characters(blots: np.ndarray, keys: Cutting) -> list[_Part]:
    areas = np.bincount(blots.ravel())
    parts = [
        _Part(x.start, y.start, x.stop, y.stop, int(areas[number]), y.stop - y.start, (number,))
        for number, (y, x) in enumerate(ndimage.find_objects(blots), 1)
    ]
    parts = [part for part in parts if not _is_frame(part, parts, blots.shape[1])]
    # A part of a character, such as the dot of an i, may be smaller than a whole one.
    parts = _without_specks(sorted(parts), keys.speck / 2)
    parts = _joined(parts, _are_stacked)
    if len(parts) > 1:
        parts = _joined(parts, _mending(parts, keys.gap))
    return _without_specks(parts, keys.speck)


def _is_frame(blot: _Part, blots: list[_Part], image_width: int) -> bool:
    """A border or an underline: it is nearly as wide as the image, and its columns hold characters."""
    if blot.width <= 0.7 * image_width:
        return False
    inside = [other for other in blots if blot.left < other.left and other.right < blot.right]
    tall = sum(other.height > blot.height / 3 for other in inside)
    return tall > 1 or sum(other.area for other in inside) > blot.area / 4


def _without_specks(parts: list[_Part], share: float) -> list[_Part]:
    least = share * max((part.area for part in parts), default=0)
    return [part for part in parts if part.area >= least]


def _joined(parts: list[_Part], belong_together: Callable[[_Part, _Part], bool]) -> list[_Part]:
    joined: list[_Part] = []
    for part in parts:
        while joined and belong_together(joined[-1], part):
            part = joined.pop().with_(part)
        joined.append(part)
    return joined


def _are_stacked(first: _Part, second: _Part) -> bool:
    """Slanted neighbours overlap too, but by less than half."""
    return min(first.right, second.right) - second.left > min(first.width, second.width) / 2


def _mending(parts: list[_Part], gap: float | None) -> Callable[[_Part, _Part], bool]:
    """The test of whether two neighbours are one character that is broken, or made of segments."""
    height = float(np.quantile([part.height for part in parts], 0.75))
    if gap is not None:
        return lambda first, second: gap > 0 and second.left - first.right < gap * height
    usual_gap = float(np.quantile([second.left - first.right for first, second in pairwise(parts)], 0.75))

    def are_one(first: _Part, second: _Part) -> bool:
        both, between = first.with_(second), second.left - first.right
        if between > 0.1 * height or both.width > 1.2 * height:
            return False
        if any(_is_point(part, both.bottom, height) for part in (first, second)):
            return False
        if min(first.tallest, second.tallest) < 0.6 * height:  # so one is only a fragment
            return between < 0.7 * usual_gap
        return between <= 0 < usual_gap

    return are_one


def _is_point(part: _Part, baseline: int, height: float) -> bool:
    return max(part.width, part.height) < height / 4 and part.bottom > baseline - height / 8


def _owners(blots: np.ndarray, characters: list[_Part]) -> np.ndarray:
    """For each pixel in or next to a character's blots, that character's number, from 1."""
    numbers = np.zeros(blots.max() + 1, np.int32)
    for number, part in enumerate(characters, 1):
        numbers[list(part.blots)] = number
    return ndimage.maximum_filter(numbers[blots], 3)


def _piece(own: np.ndarray, usual_height: float, side: int) -> np.ndarray:
    """A character's ink, in the middle of a square. A small one, such as a point, stays small."""
    size = round(1.2 * max(*own.shape, usual_height))
    square = np.zeros((size, size), np.float32)
    down, across = (size - own.shape[0]) // 2, (size - own.shape[1]) // 2
    square[down : down + own.shape[0], across : across + own.shape[1]] = own * (255 / own.max())
    return np.asarray(Image.fromarray(square).resize((side, side), Image.Resampling.BILINEAR)).round()
