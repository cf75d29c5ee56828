"""Cuts the image of a line into its characters. It learns nothing, and never sees a transcript."""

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


def cut(image: Image.Image, keys: Cutting) -> Cut:
    """`image` is grey."""
    image = _at_most(image, _WORKING_HEIGHT)
    ink = _ink(np.asarray(image, float), keys.ink)
    blots, _ = ndimage.label(ink > max(_otsu(ink), _LEAST_CONTRAST), _TOUCHING)
    characters = _characters(blots, keys)
    boxes = np.array([box for box, _ in characters], float).reshape(-1, 4)
    usual = np.median(boxes[:, 3] - boxes[:, 1]) if characters else 0
    pieces = [_piece(ink, blots, box, members, usual, keys.image_size) for box, members in characters]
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


def _characters(blots: np.ndarray, keys: Cutting) -> list[tuple[np.ndarray, np.ndarray]]:
    """The box of each, and the numbers of its blots."""
    found = ndimage.find_objects(blots)
    boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in found], int).reshape(-1, 4)
    areas = np.bincount(blots.ravel())[1:]
    kept = ~_frames(boxes, areas, blots.shape)
    if not kept.any():
        return []
    # A part of a character, such as the dot of an i, may be smaller than a whole one.
    kept &= areas >= keys.speck / 2 * areas[kept].max()
    reach = keys.gap * (boxes[kept, 3].max() - boxes[kept, 1].min())
    characters: list[tuple[np.ndarray, np.ndarray]] = []
    for blot in sorted(np.flatnonzero(kept), key=lambda blot: boxes[blot, 0]):
        box, members = boxes[blot], np.array([blot])
        while characters and _belong_together(characters[-1][0], box, reach):
            other, others = characters.pop()
            box = np.append(np.minimum(box, other)[:2], np.maximum(box, other)[2:])
            members = np.append(others, members)
        characters.append((box, members))
    sizes = [areas[members].sum() for _, members in characters]
    pairs = zip(characters, sizes, strict=True)
    return [(box, members + 1) for (box, members), size in pairs if size >= keys.speck * max(sizes)]


def _frames(boxes: np.ndarray, areas: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Borders and underlines: blots nearly as wide as the image, whose columns hold much other ink."""
    frames = boxes[:, 2] - boxes[:, 0] > 0.7 * shape[1]
    for blot in np.flatnonzero(frames):
        inside = (boxes[:, 0] > boxes[blot, 0]) & (boxes[:, 2] < boxes[blot, 2])
        frames[blot] = areas[inside].sum() > areas[blot] / 4
    return frames


def _belong_together(first: np.ndarray, second: np.ndarray, reach: float) -> bool:
    """Whether one is over the other. Slanted neighbours overlap too, but by less than half."""
    overlap = min(first[2], second[2]) - second[0]
    if reach:
        return bool(-overlap < reach)
    return bool(overlap > min(first[2] - first[0], second[2] - second[0]) / 2)


def _piece(
    ink: np.ndarray, blots: np.ndarray, box: np.ndarray, members: np.ndarray, usual_height: float, side: int
) -> np.ndarray:
    """In the middle of a square. A small character, such as a point, stays small."""
    left, top, right, bottom = box
    area = np.s_[top:bottom, left:right]
    own = ink[area] * ndimage.binary_dilation(np.isin(blots[area], members), _TOUCHING)
    size = round(1.2 * max(*own.shape, usual_height))
    square = np.zeros((size, size), np.float32)
    down, across = (size - own.shape[0]) // 2, (size - own.shape[1]) // 2
    square[down : down + own.shape[0], across : across + own.shape[1]] = own * (255 / own.max())
    return np.asarray(Image.fromarray(square).resize((side, side), Image.Resampling.BILINEAR)).round()
