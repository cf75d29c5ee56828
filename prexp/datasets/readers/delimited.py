"""Delimited text. The first lines settle the layout, and pyarrow reads the whole."""

import csv
import io
import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Any

import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from prexp.core import limits
from prexp.core.errors import UsageError, counted
from prexp.datasets import spelling
from prexp.datasets.readers.arrow import blank_rows, table_sheet
from prexp.datasets.readers.dialect import Dialect, find_dialect
from prexp.datasets.readers.layout import Layout, Row, find_layout
from prexp.datasets.readers.request import HEAD_BYTES, Request
from prexp.datasets.sheet import Sheet, numbered
from prexp.datasets.values import shortened

_PLAIN = {mark: re.compile(rf"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?", re.ASCII) for mark in ".,"}
_SAMPLE_CELLS = 20_000
_FEWEST_SAMPLE_ROWS = 60


def read_csv(request: Request) -> Sheet:
    with request.text() as stream:
        lines = stream.readlines(HEAD_BYTES)
        is_whole = not stream.read(1)
    if any("\0" in line for line in lines):
        raise request.encoding_error()
    dialect = find_dialect(lines, request.config.delimiter, is_whole)
    rows, ends = _first_rows(dialect, lines, request.config.skip or 0)
    layout = find_layout(rows, request)
    body = [row for row in rows[layout.start :] if len(row) == layout.width]
    limits.check_dense(
        request.size * len(lines) // sum(map(len, lines)) // 2,
        layout.width,
        f"Even half of {request.name}",
        "Use fewer rows.",
    )
    filled = [position for position in range(layout.width) if any(row[position] for row in body)]
    kept = [position for position in range(layout.width) if not layout.may_be_margin(position)]
    kept = sorted({*filled, *kept})
    mark = request.config.decimal or spelling.decimal_mark(cell for row in body for cell in row)
    verbatim = {kept[place] for place in request.verbatim(layout.names(kept), layout.header is not None)}
    plain = _PLAIN[mark or "."].fullmatch
    numeric = {
        position
        for position in set(filled) - verbatim
        if all(row[position] in spelling.NUMBER_GAP_WORDS or plain(row[position]) for row in body)
    }
    skipped_lines = ends[layout.start - 1] if layout.start else 0
    table = _Parser(request, dialect, layout, lines, skipped_lines, mark or ".").table(numeric)
    return replace(_sheet(table, layout, kept, request, dialect), decimal=mark).noted(
        *_notes(request, dialect, lines, mark)
    )


def _first_rows(dialect: Dialect, lines: list[str], skip: int) -> tuple[list[Row], list[int]]:
    """Enough rows to judge by, and the line on which each ends."""
    reader, rows, ends, cells = dialect.reader(lines), [], [], 0
    for row in reader:
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
        cells += len(row) if len(rows) > skip else 0
        if cells > _SAMPLE_CELLS and len(rows) > skip + _FEWEST_SAMPLE_ROWS:
            break
    return rows, ends


def _sheet(table: Any, layout: Layout, kept: list[int], request: Request, dialect: Dialect) -> Sheet:
    margins = set(range(layout.width)) - set(kept)
    kept = sorted(
        {*kept, *(position for position in margins if not blank_rows(table.select([position])).all())}
    )
    table = table.select(kept).rename_columns(layout.names(kept))
    notes = list(layout.notes)
    texts = [column for column in table.columns if dialect.quoted and pa.types.is_string(column.type)]
    if broken := sum(compute.sum(compute.match_substring(column, "\n")).as_py() or 0 for column in texts):
        notes.append(f"{counted(broken, 'quoted cell')} with line breaks.")
    sheet = table_sheet(table, request.name, drops_blank_rows=not request.keeps_blank_rows)
    return replace(sheet, named=layout.header is not None, notes=(*notes, *sheet.notes))


def _notes(request: Request, dialect: Dialect, lines: list[str], mark: str | None) -> list[str]:
    notes = [] if request.encoding == "utf-8" else [f"Read as {request.encoding} (dataset.encoding)."]
    if mark == ",":
        notes.append("Decimal commas (dataset.decimal).")
    if not dialect.quoted and any('"' in line for line in lines):
        notes.append("Quotes do not pair up, so they are read as ordinary characters.")
    return notes


@dataclass(frozen=True)
class _Parser:
    request: Request
    dialect: Dialect
    layout: Layout
    lines: list[str]
    skipped_lines: int
    mark: str

    def table(self, numeric: set[int]) -> Any:
        names = numbered(self.layout.width)
        texts = {name: pa.string() for position, name in enumerate(names) if position not in numeric}
        delimiter = self.dialect.delimiter
        if delimiter != " " and not any(
            f'{delimiter} "' in line or line.startswith(' "') for line in self.lines
        ):
            try:
                with self.request.open() as stream:
                    return self._parsed(stream, dict.fromkeys(names, pa.float64()) | texts, direct=True)
            except pa.ArrowInvalid:  # a stray word or an irregular line, which the slower way can place
                pass
        return self._parsed(self._tidied(), texts, direct=False)

    def _tidied(self) -> IO[bytes]:
        """The rows again in the one dialect that pyarrow knows: it takes no runs of spaces."""
        tidy, width = io.TextIOWrapper(io.BytesIO(), "utf-8", newline=""), self.layout.width
        writer = csv.writer(tidy, delimiter="\t")
        with self.request.text() as stream:
            reader = self.dialect.reader(islice(stream, self.skipped_lines, None))
            for row in reader:
                if len(row) != width:
                    row = self._fitted(row, self.skipped_lines + reader.line_num)
                writer.writerow(row)
        tidy.write("\n")
        tidy.seek(0)
        return tidy.detach()

    def _fitted(self, row: Row, line: int) -> Row:
        width = self.layout.width
        if not "".join(row).strip(" \t\x1a"):
            return []
        lacks_margin = len(row) == width - 1 and self.layout.header is not None and not self.layout.header[-1]
        if lacks_margin or (len(row) > width and not "".join(row[width:]).strip()):
            return [*row, ""][:width]
        raise UsageError(
            f"{self.request.name}, line {line:,} has {counted(len(row), 'cell')} where the table has {width}: "
            f"'{shortened(self.dialect.delimiter.join(row))}'. Correct or remove the line, or set "
            "dataset.delimiter or dataset.skip."
        )

    def _parsed(self, stream: IO[bytes], types: dict[str, Any], direct: bool) -> Any:
        longest = max(map(len, self.lines))
        return arrow_csv.read_csv(
            stream,
            arrow_csv.ReadOptions(
                column_names=numbered(self.layout.width),
                skip_rows=self.skipped_lines if direct else 0,
                encoding=self.request.encoding if direct else "utf-8",
                block_size=min(max(1 << 22, 256 * longest), 1 << 28),
            ),
            arrow_csv.ParseOptions(
                delimiter=self.dialect.delimiter if direct else "\t",
                quote_char='"' if self.dialect.quoted or not direct else False,
                newlines_in_values=not direct or any('"' in line for line in self.lines),
            ),
            arrow_csv.ConvertOptions(
                column_types=types,
                null_values=[padding + word for word in spelling.NUMBER_GAP_WORDS for padding in ("", " ")],
                true_values=[],
                false_values=[],
                decimal_point=self.mark,
            ),
        )
