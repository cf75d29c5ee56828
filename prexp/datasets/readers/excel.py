"""Workbooks, through calamine."""

import io
import warnings
from dataclasses import replace

from python_calamine import CalamineWorkbook

from prexp.core.errors import UsageError, listing, suggestion
from prexp.datasets import naming
from prexp.datasets.advice import setting
from prexp.datasets.readers.grid import grid_sheet
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet


def read_excel(request: Request) -> Sheet:
    with request.open() as stream:
        book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
    # Later versions ask for an argument on merged cells that earlier ones refuse.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        name = _sheet_name(book, request)
        worksheet = book.get_sheet_by_name(name)
    is_trimmed = request.config.skip is None
    rows_above = worksheet.start[0] if is_trimmed and worksheet.start else 0
    sheet = grid_sheet(worksheet.to_python(skip_empty_area=is_trimmed), request, rows_above)
    if len(book.sheet_names) == 1:
        return sheet
    note = f"Read the sheet '{name}', of {listing(book.sheet_names)} (dataset.sheet)."
    return replace(sheet, notes=(note, *sheet.notes))


def _sheet_name(book: CalamineWorkbook, request: Request) -> str:
    """The one given, else the first visible one with a table, unless a later one is far larger."""
    names = book.sheet_names
    given = request.config.sheet
    if given is not None:
        if found := naming.matches(given, names):
            return names[found[0]]
        raise UsageError(f"dataset.sheet: {request.name} has no sheet '{given}'. {suggestion(given, names)}")
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == type(sheet.visible).Visible]
    if len(visible) == 1:
        return visible[0]
    shapes = {
        name: ((sheet := book.get_sheet_by_name(name)).height, sheet.width) for name in visible or names
    }
    sizes = {name: height * width for name, (height, width) in shapes.items()}
    largest = max(sizes, key=sizes.__getitem__)
    large = [name for name in sizes if sizes[name] >= sizes[largest] / 4]
    first = next(name for name in shapes if name in large or min(shapes[name]) > 1)
    if first in large:
        return first
    tables = listing(
        f"'{name}' ({shape[0]:,} × {shape[1]:,})" for name, shape in shapes.items() if min(shape) > 1
    )
    cure = f"Name one, as in {setting('dataset.sheet', largest)}."
    raise UsageError(
        f"{request.key}: {request.name} has tables in the sheets {tables}. "
        + ("Save the one to read as a file of its own." if request.is_to_predict else cure)
    )
