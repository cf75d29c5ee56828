"""Weka's ARFF, dense or sparse, as Weka reads it; and KEEL's .dat, which adds a few lines to its header."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np
from scipy import sparse

from prexp.core import limits
from prexp.core.errors import UsageError, counted
from prexp.core.labels import as_number
from prexp.datasets import spelling
from prexp.datasets.columns.values import shortened
from prexp.datasets.readers.arff_header import Attribute, Header, between_commas, tokens, unquoted
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Cells, Sheet, Words, cell_text, distinct_names, held

Row = list[str] | dict[int, str]  # a token for each attribute, or for some by their positions

_GAPS = frozenset(["?", "<null>", ""])


def read_arff(request: Request) -> Sheet:
    line_number = 0

    def lines() -> Iterator[str]:
        nonlocal line_number
        for line in stream:
            line_number += 1
            yield line

    with request.text() as stream:
        try:
            header = Header.of(lines())
            targets = header.targets
            weighted = [found for line in lines() if (found := _row(line, len(header.attributes)))]
        except UnicodeError:
            raise
        except ValueError as error:
            raise UsageError(f"{request.name}, line {line_number:,}: {error}. Correct the line.") from error
        except NotImplementedError as error:
            raise UsageError(
                f"{request.name} has {error}, which is not read. Save sequences as .ts, or as a long table."
            ) from error
    sheet = _sheet(request.name, header.attributes, [row for row, _ in weighted])
    weights = np.array([weight for _, weight in weighted])
    declared = sheet.declared | _keel_roles(header)
    return replace(
        sheet, targets=targets, declared=declared, weights=weights if (weights != 1).any() else None
    )


def _keel_roles(header: Header) -> dict[int, str]:
    roles = {}
    for position, attribute in enumerate(header.attributes if header.inputs else ()):
        if attribute.name not in header.inputs and attribute.name not in header.outputs:
            roles[position] = "dropped"
        elif attribute.kind == "number":
            roles[position] = "number"
    return roles


def _row(line: str, width: int) -> tuple[Row, float] | None:
    """With its weight. None for a line that holds no data."""
    words = tokens(line.replace("\x1a", ""))
    if not words:
        return None
    weight = 1.0
    if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
        weight = float(words[-2])
        if not 0 <= weight < math.inf:
            raise ValueError(f"the weight {words[-2]} is negative or not finite")
        del words[-3:]
    if words[0] == "{":
        row = dict(zip(map(int, words[1:-1:2]), words[2:-1:2], strict=False))
        if words[-1] != "}" or 2 * len(row) + 2 != len(words) or not all(0 <= place < width for place in row):
            raise ValueError(
                f"a sparse row has each of the positions 0 to {width - 1} at most once, with a value"
            )
        return row, weight
    if len(words) == width:
        return words, weight
    if len(pieces := between_commas(line)) == width and not set(line) & set("%'\"{"):
        return pieces, weight
    raise ValueError(f"there are {counted(len(words), 'value')} for {counted(width, 'attribute')}")


def _sheet(source: str, attributes: list[Attribute], rows: list[Row]) -> Sheet:
    sheet = Sheet(source, distinct_names([attribute.name for attribute in attributes]), len(rows), {})
    if all(isinstance(row, list) for row in rows):
        limits.check_dense(len(rows), len(attributes), source, "Use fewer rows.")
        by_column: dict[int, Sequence[str]] = dict(enumerate(zip(*rows, strict=True)))
    else:
        given = [row if isinstance(row, dict) else dict(enumerate(row)) for row in rows]
        packed = [_is_packed(attribute) for attribute in attributes]
        sheet = replace(sheet, block=_block(sheet, given, packed))
        by_column = {
            position: [row.get(position, omitted) for row in given]
            for position, attribute in enumerate(attributes)
            if not packed[position] and (omitted := _omitted(attribute))
        }
    cells = {
        position: _cells(sheet, position, attributes[position], words)
        for position, words in by_column.items()
    }
    kinds = {position: attributes[position].kind for position in cells}
    return replace(
        sheet,
        columns={position: held(column) for position, column in cells.items()},
        declared={position: kind for position, kind in kinds.items() if kind in ("category", "date")},
        levels={position: attributes[position].levels for position in cells},
    )


def _is_packed(attribute: Attribute) -> bool:
    """Sparse files declare the presence of a word as the nominal {0,1}, which is as good as a number."""
    return attribute.kind == "number" or list(map(as_number, attribute.levels)) == [0, 1]


def _omitted(attribute: Attribute) -> str:
    """The token that a sparse row leaves out."""
    if attribute.kind == "date":
        return spelling.EPOCH.isoformat()
    first = attribute.levels[0] if attribute.levels else ""
    return "'" + first.replace("\\", "\\\\") + "'"


def _block(sheet: Sheet, rows: list[dict[int, str]], packed: list[bool]) -> sparse.csr_matrix:
    entries = [
        (row, position, _number(sheet, position, row, token))
        for row, cells in enumerate(rows)
        for position, token in cells.items()
        if packed[position]
    ]
    places, positions, values = np.array(entries, float).reshape(-1, 3).T
    return sparse.csr_matrix((values, (places.astype(int), positions.astype(int))), (len(rows), len(packed)))


def _number(sheet: Sheet, position: int, row: int, token: str) -> float:
    try:
        return math.nan if token in _GAPS else float(unquoted(token))
    except ValueError:
        raise _misfit(sheet, position, row, token, "a number") from None


def _cells(sheet: Sheet, position: int, attribute: Attribute, words: Sequence[str]) -> Cells:
    if attribute.kind == "number":
        try:
            return np.array(words, float)
        except ValueError:  # for a gap, say
            return np.array([_number(sheet, position, row, token) for row, token in enumerate(words)])
    texts = {token: "" if token in _GAPS else cell_text(unquoted(token)) for token in dict.fromkeys(words)}
    levels = set(map(cell_text, attribute.levels))
    for token, text in texts.items():
        if text and attribute.kind == "category" and text not in levels:
            raise _misfit(sheet, position, words.index(token), text, "one of its levels")
        if text and attribute.kind == "date":
            days = spelling.days(_with_offset(text, attribute.date_format), attribute.date_format)
            if math.isnan(days):
                raise _misfit(sheet, position, words.index(token), text, "a date in its format")
            moment = spelling.EPOCH + timedelta(milliseconds=round(days * 86_400_000))
            texts[token] = moment.isoformat(" ").removesuffix(" 00:00:00")
    return Words.of(map(texts.__getitem__, words))


def _with_offset(date: str, date_format: str) -> str:
    """Where an offset is declared, Java also takes the names of its zero."""
    return re.sub(r"(UTC|GMT)(?![-+])", "+0000", date) if "%z" in date_format else date


def _misfit(sheet: Sheet, position: int, row: int, text: str, declared: str) -> UsageError:
    return UsageError(
        f"{sheet.where(position, row + 1)}: '{shortened(text)}' is not {declared}, as the header declares. "
        "Correct it, or write ? for a gap."
    )
