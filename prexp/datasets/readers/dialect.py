"""Chooses the delimiter and quoting under which a text's first lines make the most regular table."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from prexp.core.errors import UsageError
from prexp.datasets.readers.layout import Row, usual_width
from prexp.datasets.spelling import is_number

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = "\t;,| "
_SPOKEN = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_NO_DELIMITER = "\x1f"
_LONGEST_CELL = 1 << 30


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool

    def reader(self, lines: Iterable[str], strict: bool = False) -> "Reader":
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        csv.field_size_limit(_LONGEST_CELL)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        return ([cell.strip() for cell in row] for row in self.reader(lines))


def find_dialect(lines: list[str], given: str | None, quoted_lines: list[str], is_whole: bool) -> Dialect:
    """The quoting is judged by `quoted_lines`. `is_whole`: whether those reach the end of the file."""
    if given is not None:
        delimiter = _SPOKEN.get(given, given)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
            raise UsageError(
                f"dataset.delimiter: '{given}' is not one character, nor tab, space, comma or semicolon."
            )
    else:
        sample = lines[: max(20, min(200, 100_000 // max(map(len, lines[:20]), default=1)))]
        scores = {delimiter: _regularity(sample, delimiter) for delimiter in _DELIMITERS}
        delimiter = max(scores, key=scores.__getitem__) if any(scores.values()) else _NO_DELIMITER
    return Dialect(delimiter, _quotes_pair_up(quoted_lines, delimiter, is_whole))


def _regularity(lines: list[str], delimiter: str) -> float:
    rows = [
        row for row in Dialect(delimiter, _quotes_pair_up(lines, delimiter, False)).rows(lines) if any(row)
    ]
    width = usual_width([row for row in rows if len(row) > 1])
    regular = [row for row in rows if len(row) == width]
    cells = [cell for row in islice(regular, 10) for cell in row[:50] if cell]
    if not cells:
        return 0
    share = len(regular) / len(rows)
    numeric = sum(map(is_number, cells)) / len(cells)
    if share < (0.3 if numeric or delimiter in "\t;" else 0.6) or (
        delimiter == " " and not numeric and share < 1
    ):
        return 0
    clean = sum(is_number(cell) or not re.search("[\t;,|]", cell) for cell in cells) / len(cells)
    return share + clean / 4 + numeric / 10 - _DELIMITERS.index(delimiter) / 25


def _quotes_pair_up(lines: list[str], delimiter: str, is_whole: bool) -> bool:
    """False where quotes are ordinary characters, which would swallow rows if they were obeyed."""
    if not any('"' in line for line in lines):
        return delimiter != "\t"
    padding = re.compile(f'" +(?=[{re.escape(delimiter)}\n]|$)')
    try:
        for _ in Dialect(delimiter, True).reader(
            (line if delimiter == " " else padding.sub('"', line) for line in lines), strict=True
        ):
            pass
    except csv.Error as error:
        return not is_whole and "end of data" in str(error)
    return True
