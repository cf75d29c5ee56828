"""A sheet from rows of cells that are all in memory: a worksheet, or a table to transpose."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from prexp.core.errors import UsageError, counted
from prexp.datasets.readers.layout import find_layout, usual_width
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Fetch, Sheet, Words, cell_text, column_of
from prexp.datasets.spelling import decimal_mark

Grid = Sequence[Sequence[object]]  # an empty cell is ""

_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 200_000


def grid_sheet(rows: Grid, request: Request, rows_above: int = 0) -> Sheet:
    """`rows_above`: the empty rows of the file that come before these."""
    is_transposed = request.config.transpose
    if is_transposed:
        rows = _transposed(rows, request, rows_above)
        request = replace(request, config=request.config.model_copy(update={"skip": 0}))
    sampled = min(_SAMPLE_ROWS, max(20, _SAMPLE_CELLS // max(map(len, rows[:1]), default=1)))
    sample = rows[: (request.config.skip or 0) + sampled]
    layout = find_layout([[cell_text(cell) for cell in row] for row in sample], request)
    body = [row for row in rows[layout.start :] if request.is_to_predict or any(map(cell_text, row))]
    blank = len(rows) - layout.start - len(body)
    cells = list(zip(*body, strict=True))
    kept = [
        position
        for position, column in enumerate(cells)
        if any(map(cell_text, column)) or (layout.header and layout.header[position])
    ]
    texts = (cell for row in body[:sampled] for cell in row if isinstance(cell, str))
    mark = request.config.decimal or decimal_mark(texts)
    names = layout.names(kept)
    verbatim = request.verbatim(names, layout.header is not None)
    columns = {
        place: _column(cells[position], mark, parses=is_transposed and place not in verbatim)
        for place, position in enumerate(kept)
    }

    def spelt(places: Sequence[int]) -> dict[int, Words]:
        return {place: Words.of(cells[kept[place]]) for place in places}

    notes = (f"{counted(blank, 'blank row')} dropped.",) if blank else ()
    sheet = Sheet(request.name, names, len(body), columns, decimal=mark, notes=notes, spelt=spelt)
    sheet = layout.applied(sheet, kept)
    return replace(sheet, rows_above=None if is_transposed else rows_above + layout.start)


def _transposed(rows: Grid, request: Request, rows_above: int) -> Grid:
    skip = request.config.skip or 0
    filled = {index: row for index, row in enumerate(rows) if index >= skip and any(map(cell_text, row))}
    if not filled:
        return []
    first, *others = filled
    width = usual_width([[cell_text(cell) or "-" for cell in filled[index]] for index in others[:50]])
    if others and sum(bool(cell_text(cell)) for cell in filled[first]) == 1 < width - 1:
        table = next((index for index in others if sum(map(bool, map(cell_text, filled[index]))) > 1), first)
        raise UsageError(
            f"{request.name} has a title above its table. Set dataset.skip={rows_above + table}."
        )
    if len(filled[first]) == width - 1:  # R writes no name over its row names
        filled[first] = ["", *filled[first]]
    for index, row in filled.items():
        if others and len(row) != width:
            raise UsageError(
                f"{request.name}, row {index + 1:,} has {counted(len(row), 'cell')} where the table has "
                f"{width}. Correct or remove the row."
            )
    return [column for column in zip(*filled.values(), strict=True) if any(map(cell_text, column))]


def _column(cells: tuple[object, ...], mark: str | None, parses: bool) -> Fetch:
    """`parses`: whether numbers that are written as text may be parsed at once, which is faster."""
    if all(cell == "" or type(cell) in (int, float) for cell in cells):
        return column_of(np.array([np.nan if cell == "" else cell for cell in cells], float))
    if parses and mark != "," and all(type(cell) is str and "_" not in cell for cell in cells):
        with suppress(ValueError):
            return column_of(np.array(cells, float))
    # Among numbers kept as text, the true ones must be written with the same mark.
    return column_of(
        [cell_text(cell).replace(".", mark or ".") if type(cell) is float else cell for cell in cells]
    )
