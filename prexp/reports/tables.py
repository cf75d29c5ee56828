"""Writes a table as CSV, Markdown or LaTeX, so that its text stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from prexp.core.labels import as_number
from prexp.reports.displays import Table

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"},
    **{"±": r"$\pm$", "≤": r"$\le$", "×": r"$\times$", "\n": " "},
}


def as_text(cell: Any) -> str:
    """For a reader: numbers are rounded."""
    if isinstance(cell, float):
        return (
            "undefined"
            if math.isnan(cell)
            else f"{cell:.4f}"
            if 1e-3 <= abs(cell) < 100 or not cell
            else f"{cell:.4g}"
            if abs(cell) < 1e4
            else f"{cell:.0f}"
        )
    return "" if cell is None else str(cell)


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run text that begins like a formula, unless an apostrophe comes first."""
    formula = len(text) > 1 and text.lstrip()[:1] in tuple("=+-@") and as_number(text) is None
    return f"'{text}" if formula else text


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    for part in ([header], rows):
        writer.writerows(
            [
                spreadsheet_text(cell) if isinstance(cell, str) else None if cell != cell else cell
                for cell in row
            ]
            for row in part
        )
    return for_spreadsheets(file.getvalue().encode())


def for_spreadsheets(content: bytes) -> bytes:
    """Without a byte order mark, Excel reads UTF-8 as the local code page."""
    return content if content.isascii() else b"\xef\xbb\xbf" + content


def markdown(table: Table) -> str:
    def line(cells: Sequence[Any]) -> str:
        texts = (
            re.sub(r"[\\`*\[\]<>|$~&]|\b_|_\b", r"\\\g<0>", " ".join(as_text(cell).split())) for cell in cells
        )
        return f"| {' | '.join(texts)} |\n"

    return line(table.header) + "|" + "---|" * len(table.header) + "\n" + "".join(map(line, table.rows))


def latex(table: Table) -> str:
    def line(cells: Sequence[Any]) -> str:
        return " & ".join(as_text(cell).translate(str.maketrans(_LATEX)) for cell in cells) + " \\\\\n"

    rows = "".join(map(line, table.rows))
    opening = f"\\begin{{tabular}}{{{'l' * len(table.header)}}}\n"
    return "\\hline\n".join([opening, line(table.header), rows, "\\end{tabular}\n"])
