"""Parses a whole delimited file with pyarrow, once its dialect and layout are known."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
from pyarrow import csv as arrow_csv

from prexp.core.errors import UsageError, counted
from prexp.datasets import spelling
from prexp.datasets.columns.values import shortened
from prexp.datasets.readers.arrow import native_copy, utf8_stream
from prexp.datasets.readers.dialect import Dialect
from prexp.datasets.readers.layout import Layout, Row
from prexp.datasets.readers.request import HEAD_BYTES, Request
from prexp.datasets.sheet import numbered


@dataclass(frozen=True)
class Parser:
    request: Request
    dialect: Dialect
    layout: Layout
    lines: list[str]
    skipped_lines: int
    mark: str

    def table(self, numeric: set[int], only: Sequence[int] = ()) -> pa.Table:
        """`numeric`: the columns to parse as numbers. The others stay text. `only` leaves out the rest."""
        names = numbered(self.layout.width)
        texts = {name: pa.string() for position, name in enumerate(names) if position not in numeric}
        delimiter = self.dialect.delimiter
        if delimiter != " " and not any(
            f'{delimiter} "' in line or line.startswith(' "') for line in self.lines
        ):
            try:
                with utf8_stream(self.request) as stream:
                    return self._parsed(stream, dict.fromkeys(names, pa.float64()) | texts, only, direct=True)
            except pa.ArrowInvalid:  # a stray word or an irregular line, which the slower way can place
                pass
        return self._parsed(native_copy(self._tidied()), texts, only, direct=False)

    def _tidied(self) -> Iterator[bytes]:
        """The rows again in the one dialect that pyarrow knows: it takes no runs of spaces."""
        tidy = io.StringIO(newline="")
        width = self.layout.width
        writer = csv.writer(tidy, delimiter="\t")
        with self.request.text() as stream:
            reader = self.dialect.reader(islice(stream, self.skipped_lines, None))
            for row in reader:
                if len(row) != width:
                    row = self._fitted(row, self.skipped_lines + reader.line_num)
                writer.writerow(row)
                if tidy.tell() > HEAD_BYTES:
                    yield tidy.getvalue().encode()
                    tidy.truncate(tidy.seek(0))
        yield tidy.getvalue().encode() + b"\n"

    def _fitted(self, row: Row, line: int) -> Row:
        width = self.layout.width
        if not "".join(row).strip(" \t\x1a"):
            return []
        lacks_margin = len(row) == width - 1 and self.layout.header is not None and not self.layout.header[-1]
        may_end_early = lacks_margin or (len(row) < width and self.layout.declarations)  # as Orange allows
        if may_end_early or (len(row) > width and not "".join(row[width:]).strip()):
            return (row + [""] * width)[:width]
        raise UsageError(
            f"{self.request.name}, line {line:,} has {counted(len(row), 'cell')} where the table has "
            f"{width}: '{shortened(self.dialect.delimiter.join(row))}'. Correct or remove the line, "
            "or set dataset.delimiter or dataset.skip."
        )

    def _parsed(
        self, stream: pa.NativeFile, types: dict[str, pa.DataType], only: Sequence[int], direct: bool
    ) -> pa.Table:
        longest = max(map(len, self.lines))
        return arrow_csv.read_csv(
            stream,
            arrow_csv.ReadOptions(
                column_names=numbered(self.layout.width),
                skip_rows=self.skipped_lines if direct else 0,
                block_size=min(max(1 << 22, 256 * longest), 1 << 28),
            ),
            arrow_csv.ParseOptions(
                delimiter=self.dialect.delimiter if direct else "\t",
                quote_char='"' if self.dialect.quoted or not direct else False,
                newlines_in_values=not direct or any('"' in line for line in self.lines),
            ),
            arrow_csv.ConvertOptions(
                column_types=types,
                include_columns=[str(position) for position in only],
                null_values=[padding + word for word in spelling.NUMBER_GAP_WORDS for padding in ("", " ")],
                true_values=[],
                false_values=[],
                decimal_point=self.mark,
            ),
        )
