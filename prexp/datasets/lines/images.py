"""The images of lines: those that a table names, a folder's, or those that a served model is sent."""

import base64
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from prexp.core import schema
from prexp.core.errors import UsageError, listing
from prexp.core.schema.line_keys import LineData
from prexp.datasets import naming, readers
from prexp.datasets.readers.folders import is_hidden
from prexp.datasets.readers.formats import is_image
from prexp.datasets.readers.images import opened, upright
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet, column_of

_MOST_WIDTHS = 100  # of a line, in heights


class LineTable(NamedTuple):
    """A row for each line."""

    sheet: Sheet
    image: int  # the column that names the images
    folder: Path  # from which their paths go

    def texts(self, position: int) -> list[str]:
        return _texts(self.sheet, position)

    def images(self) -> Iterator[Image.Image]:
        for row, name in enumerate(self.texts(self.image), 1):
            path = self.folder / name.replace("\\", "/")
            if not name or not path.is_file():
                raise UsageError(
                    f"{self.sheet.where(self.image, row)}: there is no image '{name}'. "
                    f"Give its path from the table's folder, {self.folder.resolve()}."
                )
            yield _grey(path, str(path))


def line_table(path: str, key: str, config: LineData) -> LineTable:
    """Every cell is read as text, since 007 is not 7 in a transcript."""

    def read(header: bool | None) -> Sheet:
        keys = schema.FileData(source="file", path=path, text=[":"], header=header, encoding=config.encoding)
        request = Request(keys, path, key)
        if request.path.is_dir() or is_image(request.suffix):
            raise UsageError(
                f"{key} must be a table with a row for each line: its image's file, and its text."
            )
        return readers.read(request)

    sheet = read(False)
    if sheet.named:  # its format has no header to choose
        sheet = read(None)
    elif not _are_images([_texts(sheet, place)[0] for place in sheet.columns]).any():
        sheet = read(True)  # in a table of text alone, only this tells a header from a line
    found = [place for place in sheet.columns if _are_images(sheet.words(place).levels).mean() >= 0.5]
    if config.image:
        found = naming.find(config.image, sheet, "dataset.image")
    if len(found) != 1:
        raise UsageError(
            f"{key}: {sheet.source} needs one column with the images' files, such as 0001.png, and has "
            f"{len(found)} among {listing(sheet.names)}. Add it, or name it in dataset.image."
        )
    return LineTable(sheet, found[0], Path(path).expanduser().parent)


def new_line_table(path: str, image_column: str | None) -> LineTable:
    """From a table, a folder of images, or one image."""
    key = "The file to predict"
    given = Request(schema.FileData(source="file", path=path), path, key).path
    if given.is_dir():
        found = [file.relative_to(given) for file in sorted(given.rglob("*")) if file.is_file()]
        names = [file.as_posix() for file in found if is_image(file.suffix) and not is_hidden(file)]
        if not names:
            raise UsageError(f"{key}: the folder {given} holds no images. Name one that does.")
    elif is_image(given.suffix):
        names, given = [given.name], given.parent
    else:
        return line_table(path, key, LineData(source="lines", path=path, image=image_column))
    return LineTable(Sheet(path, ["image"], len(names), {0: column_of(names)}), 0, given)


def sent_images(cells: Sequence[object]) -> Iterator[Image.Image]:
    """Each is a file's bytes, or those in base64. A served model must open no path that it is sent."""
    for row, cell in enumerate(cells, 1):
        try:
            content = (
                cell
                if isinstance(cell, bytes)
                else base64.b64decode("".join(str(cell).split()), validate=True)
            )
        except ValueError:
            raise UsageError(
                f"Row {row:,} holds no image. Give the bytes of its file, or those in base64, and not a path."
            ) from None
        yield _grey(io.BytesIO(content), f"Row {row:,}")


def _texts(sheet: Sheet, position: int) -> list[str]:
    words = sheet.written([position])[position]
    return [words.levels[code] for code in words.codes]


def _are_images(names: Sequence[str]) -> np.ndarray:
    return np.array([is_image(name[name.rfind(".") :]) for name in names])


def _grey(file: Path | io.BytesIO, name: str) -> Image.Image:
    with opened(file, name) as stored:
        image = upright(stored).convert("L")
    if image.width > _MOST_WIDTHS * image.height:
        raise UsageError(
            f"{name} is over {_MOST_WIDTHS} times as wide as it is high, which is past the limit for a line. "
            "Cut it into shorter lines."
        )
    return image
