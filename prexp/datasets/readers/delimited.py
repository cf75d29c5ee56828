"""Delimited text. The first lines settle the layout and the types, and pyarrow reads the whole."""

import re
from dataclasses import replace
from functools import partial
from itertools import dropwhile, islice

import pyarrow as pa
from pyarrow import compute

from prexp.core import limits
from prexp.core.errors import counted
from prexp.datasets import spelling
from prexp.datasets.readers.arrow import blank_rows, table_sheet
from prexp.datasets.readers.dialect import Dialect, find_dialect
from prexp.datasets.readers.grid import grid_sheet
from prexp.datasets.readers.layout import Row, find_layout
from prexp.datasets.readers.parsing import Parser
from prexp.datasets.readers.request import HEAD_BYTES, Request
from prexp.datasets.sheet import Sheet

_PLAIN = {mark: re.compile(rf"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?", re.ASCII) for mark in ".,"}
_SAMPLE_CELLS = 20_000
_FEWEST_SAMPLE_ROWS = 60
_QUOTED_LINES = 10_000


def read_csv(request: Request) -> Sheet:
    with request.text() as stream:
        lines = stream.readlines(HEAD_BYTES)
        is_whole = not stream.read(1)
    if any("\0" in line for line in lines):
        raise request.encoding_error()
    later = [] if is_whole or any('"' in line for line in lines) else _lines_from_first_quote(request)
    reach_the_end = is_whole or 0 < len(later) < _QUOTED_LINES
    dialect = find_dialect(lines, request.config.delimiter, later or lines, reach_the_end)
    if request.config.transpose:
        limits.check_dense(
            request.size, 1, f"Transposed, {request.name}", "Save it with a row for each sample."
        )
        with request.text() as stream:
            return grid_sheet(list(dialect.rows(stream)), request)
    rows, ends = _first_rows(dialect, lines, request.config.skip or 0)
    layout = find_layout(rows, request)
    estimated_rows = request.size * request.head.count(b"\n") // len(request.head)
    limits.check_dense(estimated_rows, layout.width, f"By its size, {request.name}", "Use fewer rows.")

    body = [row for row in rows[layout.start :] if len(row) == layout.width]
    samples = [[row[position] for row in body] for position in range(layout.width)]
    kept = [
        position for position, cells in enumerate(samples) if any(cells) or not layout.may_be_margin(position)
    ]
    mark = request.config.decimal or spelling.decimal_mark(cell for row in body for cell in row)
    verbatim = request.verbatim(layout.names(kept), layout.header is not None)
    numeric = {
        position
        for place, position in enumerate(kept)
        if _is_plain(samples[position], mark or ".")
        and (place not in verbatim or (not is_whole and _is_measured(samples[position], mark or ".")))
    }
    skipped_lines = ends[layout.start - 1] if layout.start else 0
    lines += later
    sheet = _sheet(Parser(request, dialect, layout, lines, skipped_lines, mark or "."), numeric, kept)
    return replace(sheet, decimal=mark).noted(*_notes(dialect, lines, mark))


def _lines_from_first_quote(request: Request) -> list[str]:
    """Enough of them to judge the quoting by."""
    with request.open() as raw:
        if not any(b'"' in chunk for chunk in iter(partial(raw.read, HEAD_BYTES), b"")):
            return []
    with request.text() as stream:
        return list(islice(dropwhile(lambda line: '"' not in line, stream), _QUOTED_LINES))


def _is_plain(cells: list[str], mark: str) -> bool:
    return any(cells) and all(
        cell in spelling.NUMBER_GAP_WORDS or _PLAIN[mark].fullmatch(cell) for cell in cells
    )


def _is_measured(cells: list[str], mark: str) -> bool:
    """Fractions that hardly repeat are no labels, and a million of them would be slow to read as text."""
    return len({cell for cell in cells if mark in cell and not cell.endswith(f"{mark}0")}) > 0.9 * len(cells)


def _first_rows(dialect: Dialect, lines: list[str], skip: int) -> tuple[list[Row], list[int]]:
    """Enough rows to judge by, and the line on which each ends."""
    reader = dialect.reader(lines)
    rows = []
    ends = []
    cells = 0
    for row in reader:
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
        if len(rows) > skip:
            cells += len(row)
        if cells > _SAMPLE_CELLS and len(rows) > skip + _FEWEST_SAMPLE_ROWS:
            break
    return rows, ends


def _sheet(parser: Parser, numeric: set[int], kept: list[int]) -> Sheet:
    table = parser.table(numeric)
    layout, request = parser.layout, parser.request
    margins = set(range(layout.width)) - set(kept)
    kept = sorted(
        {*kept, *(position for position in margins if not blank_rows(table.select([position])).all())}
    )
    table = table.select(kept).rename_columns(layout.names(kept))
    notes = []
    texts = [column for column in table.columns if parser.dialect.quoted and pa.types.is_string(column.type)]
    if broken := sum(compute.sum(compute.match_substring(column, "\n")).as_py() or 0 for column in texts):
        notes.append(f"{counted(broken, 'quoted cell')} with line breaks.")

    def as_text(places: list[int]) -> pa.Table:
        return parser.table(set(), only=[kept[place] for place in places])

    sheet = table_sheet(table, request.name, drops_blank_rows=not request.is_to_predict, as_text=as_text)
    return layout.applied(sheet.noted(*notes), kept)


def _notes(dialect: Dialect, lines: list[str], mark: str | None) -> list[str]:
    notes = []
    if mark == ",":
        notes.append("Decimal commas (dataset.decimal).")
    if not dialect.quoted and any('"' in line for line in lines):
        notes.append("Quotes do not pair up, so they are read as ordinary characters.")
    return notes
