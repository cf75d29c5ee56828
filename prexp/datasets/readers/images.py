"""Images in a folder for each class, as rows of pixels from 0 to 255."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from prexp.core import limits
from prexp.core.errors import UsageError, reason
from prexp.datasets.readers.folders import files_by_class
from prexp.datasets.readers.formats import is_image
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet, numbered

_LARGEST_KEPT_SIDE = 128
_USUAL_SIDE = 32


def read_images(request: Request) -> Sheet:
    files, columns, notes = files_by_class(request.path, is_image)
    if not files:
        raise UsageError(
            f"{request.key}: the folder {request.name} holds no images, GraphML files or TU files. "
            "Name a data file."
        )
    shape = tuple(request.image_shape or _common_shape(files, request.config.image_size))
    limits.check_dense(
        len(files), math.prod(shape), f"The images of {request.name}", "Lower dataset.image_size."
    )
    names = numbered(math.prod(shape), "pixel_")
    if request.image_shape:
        names = [column.name for column in request.columns if column.is_input]
    pixels = np.empty((len(files), len(names)))
    for row, path in enumerate(files):
        pixels[row] = _pixels(path, shape).ravel()
    tones = "Colour" if len(shape) == 3 else "Grey"
    note = f"{tones} images, read as {shape[0]} × {shape[1]} (dataset.image_size)."
    sheet = Sheet.of_matrix(request.name, pixels, names, columns, image_shape=shape, notes=(note, *notes))
    return replace(sheet, targets=tuple(sheet.columns)[1:], declared={len(names): "identifier"})


@contextmanager
def opened(file: Path | BytesIO, name: str = "") -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UsageError(
            f"{name or file} cannot be read as an image ({reason(error)}). Replace or remove it."
        ) from error


def _common_shape(files: list[Path], side: int | None) -> tuple[int, ...]:
    sizes = set()
    colour = False
    for path in files:
        with opened(path) as image:
            sizes.add((image.height, image.width))
            colour |= Image.getmodebase(image.mode) != "L"
    size = sizes.pop()
    if side or sizes or max(size) > _LARGEST_KEPT_SIDE:
        size = (side or _USUAL_SIDE,) * 2
    return (*size, 3) if colour else size


def upright(stored: Image.Image) -> Image.Image:
    """As a viewer shows it: turned by its EXIF data, in 8 bits, and on white."""
    image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I"):  # 16 bits, which a plain conversion would clip
        image = Image.fromarray((np.asarray(image) // 257).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image


def _pixels(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    with opened(path) as stored:
        image = upright(stored)
        return np.asarray(image.convert("RGB" if len(shape) == 3 else "L").resize((shape[1], shape[0])))
