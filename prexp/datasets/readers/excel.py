"""Workbooks, through calamine."""

import io
import warnings

import numpy as np
from python_calamine import CalamineWorkbook

from prexp.core.errors import UsageError, counted, listing, suggestion
from prexp.datasets import naming
from prexp.datasets.readers.layout import find_layout
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Fetch, Sheet, cell_text, column_of
from prexp.datasets.spelling import decimal_mark

_SAMPLE_ROWS = 1000


def read_excel(request: Request) -> Sheet:
    with request.open() as stream:
        book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
    # Later versions ask for an argument on merged cells that earlier ones refuse.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        name = _sheet_name(book, request)
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=request.config.skip is None)
    sample = rows[: (request.config.skip or 0) + _SAMPLE_ROWS]
    layout = find_layout([[cell_text(cell) for cell in row] for row in sample], request)
    notes = []
    if len(book.sheet_names) > 1:
        notes.append(f"Read the sheet '{name}', of {listing(book.sheet_names)} (dataset.sheet).")
    body = [row for row in rows[layout.start :] if request.keeps_blank_rows or any(map(cell_text, row))]
    if blank := len(rows) - layout.start - len(body):
        notes.append(f"{counted(blank, 'blank row')} dropped.")
    cells = list(zip(*body, strict=True))
    kept = [
        position
        for position, column in enumerate(cells)
        if any(map(cell_text, column)) or (layout.header and layout.header[position])
    ]
    texts = (cell for row in body[:_SAMPLE_ROWS] for cell in row if isinstance(cell, str))
    mark = request.config.decimal or decimal_mark(texts)
    columns = {place: _column(cells[position], mark) for place, position in enumerate(kept)}
    named = layout.header is not None
    return Sheet(
        request.name,
        layout.names(kept),
        len(body),
        columns,
        named=named,
        decimal=mark,
        notes=(*notes, *layout.notes),
    )


def _sheet_name(book: CalamineWorkbook, request: Request) -> str:
    """The one given, else the first visible one that is not small beside the largest, as notes are."""
    names = book.sheet_names
    given = request.config.sheet
    if given is not None:
        if found := naming.matches(given, names):
            return names[found[0]]
        raise UsageError(f"dataset.sheet: {request.name} has no sheet '{given}'. {suggestion(given, names)}")
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == type(sheet.visible).Visible]
    if len(visible) == 1:
        return visible[0]
    sizes = {name: (sheet := book.get_sheet_by_name(name)).height * sheet.width for name in visible or names}
    return next(name for name, size in sizes.items() if size >= max(sizes.values()) / 4)


def _column(cells: tuple[object, ...], mark: str | None) -> Fetch:
    if all(cell == "" or type(cell) in (int, float) for cell in cells):
        return column_of(np.array([np.nan if cell == "" else cell for cell in cells], float))
    # Among numbers kept as text, the true ones must be written with the same mark.
    return column_of(
        [cell_text(cell).replace(".", mark or ".") if type(cell) is float else cell for cell in cells]
    )
