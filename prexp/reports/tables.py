"""Writes a table as CSV or Markdown, so that its text stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

from prexp.core.labels import as_number
from prexp.reports.displays import Marked, Table

_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|$~&]|\b_|_\b")


def as_text(cell: object) -> str:
    """For a reader: numbers are rounded."""
    if cell is None:
        return ""
    if not isinstance(cell, float):
        return str(cell)
    if math.isnan(cell):
        return "undefined"
    if cell == 0 or 1e-3 <= abs(cell) < 100:
        return f"{cell:.4f}"
    return f"{cell:.4g}" if abs(cell) < 1e4 else f"{cell:.0f}"


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run text that begins like a formula, unless an apostrophe comes first."""
    return f"'{text}" if _needs_apostrophe(text) else text


def _needs_apostrophe(text: str) -> bool:
    """A formula with apostrophes of its own gets one too, so that a reader can always take one off."""
    text = text.lstrip("'")
    return len(text) > 1 and text.lstrip().startswith(("=", "+", "-", "@")) and as_number(text) is None


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV file that is safe to open in a spreadsheet. NaN is an empty cell."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_csv_cell, header))
    writer.writerows(map(_csv_cell, row) for row in rows)
    return for_spreadsheets(file.getvalue().encode())


def _csv_cell(cell: object) -> object:
    if isinstance(cell, str):
        return spreadsheet_text(cell)
    is_nan = cell != cell
    return None if is_nan else cell


def csv_cells(content: bytes) -> list[list[str]]:
    """The text of each cell that `csv_bytes` was given, the header first."""
    rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    return [[cell.removeprefix("'") if _needs_apostrophe(cell) else cell for cell in row] for row in rows]


def for_spreadsheets(content: bytes) -> bytes:
    """Without a byte order mark, Excel reads UTF-8 as the local code page."""
    return content if content.isascii() else b"\xef\xbb\xbf" + content


def markdown(table: Table) -> str:
    """A pipe table, with its numbers rounded."""
    rule = "|" + "---|" * len(table.header) + "\n"
    return _markdown_line(table.header) + rule + "".join(map(_markdown_line, table.rows))


def _markdown_line(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(_markdown_cell, cells))} |\n"


def _markdown_cell(cell: object) -> str:
    text = markdown_text(as_text(cell))
    return f"**{text}**" if isinstance(cell, Marked) and cell.is_best else text


def markdown_text(text: str) -> str:
    """On one line, and with no sign that Markdown would act on."""
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))
