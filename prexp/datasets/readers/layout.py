"""Finds the title, the header and the data in the first rows of a delimited file or a worksheet."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import zip_longest

from prexp.core.errors import UsageError, counted
from prexp.datasets import naming
from prexp.datasets.readers import orange
from prexp.datasets.readers.request import MEASURED, Request
from prexp.datasets.sheet import Sheet, distinct_names, numbered
from prexp.datasets.spelling import NUMBER_GAP_WORDS, date_styles, is_number

Row = list[str]
_MOST_TITLE_ROWS = 50
_SAMPLE_CELLS = 20_000


@dataclass(frozen=True)
class Layout:
    start: int  # the first row of data
    width: int
    header: Row | None
    notes: tuple[str, ...]
    declarations: tuple[orange.Declaration, ...] = ()

    def applied(self, sheet: Sheet, kept: list[int]) -> Sheet:
        """The sheet of the columns that are kept, with what the rows above its data say."""
        notes = (*self.notes, *sheet.notes)
        sheet = replace(sheet, named=self.header is not None, notes=notes, rows_above=self.start)
        if self.declarations:
            return orange.as_declared(sheet, [self.declarations[position] for position in kept])
        return sheet

    def names(self, kept: list[int]) -> list[str]:
        if self.header is None:
            return numbered(len(kept))
        return distinct_names([self.header[position] for position in kept])

    def may_be_margin(self, position: int) -> bool:
        """An empty column is no column if it has no name or, with no header, lies at the right edge."""
        return position == self.width - 1 if self.header is None else not self.header[position]


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_layout(rows: list[Row], request: Request) -> Layout:
    skip = request.config.skip
    filled = [index for index, row in enumerate(rows) if any(row) and index >= (skip or 0)]
    if not filled:
        raise UsageError(
            f"{request.key}: {request.name} has no data rows{' after dataset.skip' if skip else ''}."
        )
    if request.config.header is not False and (
        found := orange.find_header(rows[filled[0] :], request.suffix)
    ):
        columns, height = found
        names = [column.name for column in columns]
        note = "The header is Orange's, and declares the types and roles."
        return Layout(filled[0] + height, len(names), names, (note,), tuple(columns))
    body = [rows[index] for index in filled]
    width = usual_width(body)
    titles = _title_rows(body, width, request) if skip is None else 0
    first = body[titles]
    below = body[titles + 1 :]
    notes = []
    if skipped := skip or titles:
        notes.append(f"{counted(skipped, 'line')} above the table skipped (dataset.skip).")
    header = _aligned(first, below, width)
    if len(header) == width and _is_header(header, below, request):
        header[0] = header[0].removeprefix("# ")
        return Layout(filled[titles] + 1, width, header, tuple(notes))
    notes.append("No header (dataset.header): columns are named by position, from 0.")
    return Layout(filled[titles], width, None, tuple(notes))


def _aligned(first: Row, below: list[Row], width: int) -> Row:
    """R writes no name over its row names, and some programs end only some lines with a delimiter."""
    if len(first) == width - 1 and not any(map(is_number, first)):
        return ["", *first] if any(row[-1] for row in below) else [*first, ""]
    return first[:width] if not any(first[width:]) else list(first)


def _title_rows(rows: list[Row], width: int, request: Request) -> int:
    used = max((sum(map(bool, row)) for row in rows[:200] if len(row) == width), default=0)
    count = 0
    for row in rows[:-1][:_MOST_TITLE_ROWS]:
        cells = [cell for cell in row if cell]
        is_sparse = len(cells) <= used / 2 and not (used == 2 and len(row) == width and not row[0])
        is_comment = row[0].startswith(("#", "%", "//")) and len(row) != width
        if not (is_sparse or is_comment or (len(row) > width and any(row[width:]))) or _names_known(
            row, request
        ):
            break
        count += 1
    looks_like_data = any(
        (len(row) == width and row[-1]) or (len(row) >= width and any(map(is_number, row)))
        for row in rows[:count]
    )
    if count == _MOST_TITLE_ROWS or (
        looks_like_data and not _looks_like_header(rows[count], rows[count + 1 :])
    ):
        return 0
    return count


def _names_known(row: Row, request: Request) -> bool:
    """Whether the row has the names of the training data's columns."""
    known = {naming.folded(column.name) for column in request.columns}
    inputs = [column.name for column in request.columns if column.is_input]
    cells = [naming.folded(cell) for cell in row if cell]
    found = [cell for cell in cells if cell in known and not is_number(cell)]
    return bool(found) and len(found) >= min(len(cells), len(inputs)) / 2


def _is_header(first: Row, below: list[Row], request: Request) -> bool:
    if _names_known(first, request):
        return True
    columns = naming.in_order(request.columns, len(first))
    if first == [column.name for column in columns]:
        # Names made from positions are numbers, and a short row of data could have the same.
        return len(first) > 2 or len(_unrepeated(first, below)) == len(first)
    if request.config.header is not None:
        return request.config.header
    measured = [cell for cell, column in zip(first, columns, strict=False) if column.role in MEASURED]
    if any(map(is_number, measured)):
        return False
    given = {naming.folded(name) for names in naming.named_columns(request.config).values() for name in names}
    if any(
        naming.folded(cell) in given - {"none"} and not is_number(cell) for cell in _unrepeated(first, below)
    ):
        return True
    verdict = _looks_like_header(first, below)
    if verdict is None and not request.columns:
        if not below:
            return True
        raise UsageError(
            f"{request.name}: the first row ({', '.join(first)[:80]}) may be a header or data. "
            "Set dataset.header=true or dataset.header=false."
        )
    return bool(verdict)


def _unrepeated(first: Row, below: list[Row]) -> Row:
    return [
        cell for place, cell in enumerate(first) if all(cell not in row[place : place + 1] for row in below)
    ]


def _looks_like_header(first: Row, below: list[Row]) -> bool | None:
    """By whether each first cell is of the kind of those below it. None where that is unclear."""
    sample = below[: max(20, _SAMPLE_CELLS // len(first))]
    evidence = Counter(
        _evidence(cell, column)
        for cell, column in zip(first, zip_longest(*sample, fillvalue=""), strict=False)
    )
    numbers = [cell for cell in first if is_number(cell)]
    if len(numbers) > 2 and numbers == numbered(len(numbers)) and evidence["known number"] < len(first):
        return True  # as pandas writes for columns without names
    like_data = evidence["known word"] + evidence["known number"]
    like_numbers = evidence["new number"] + evidence["known number"]
    unlike = evidence["word over numbers"] + evidence["new word"]
    if unlike > evidence["known word"] + like_numbers or (
        evidence["word over numbers"] and not (like_data and like_numbers)
    ):
        return True
    if evidence["known word"] or (like_numbers and not unlike):
        return False
    return None


def _evidence(cell: str, column: tuple[str, ...]) -> str:
    others = [other for other in column if other not in NUMBER_GAP_WORDS]
    if cell in NUMBER_GAP_WORDS or not others:
        return "none"
    distinct = set(others)
    if sum(map(is_number, others[:50])) > 0.7 * len(others[:50]):
        if not is_number(cell):
            return "word over numbers"
        return "known number" if cell in distinct else "new number"
    if cell in distinct:
        return "known word"
    if date_styles(others[:5]):
        return "new number" if date_styles([cell]) else "word over numbers"
    return "new word" if len(distinct) <= len(others) / 2 else "none"
