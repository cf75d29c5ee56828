"""One column's cells as the values that its role calls for."""

import unicodedata
from collections.abc import Collection

import numpy as np

from prexp.core.dataset import GAP, Column
from prexp.core.errors import UsageError
from prexp.core.labels import as_number
from prexp.datasets import spelling
from prexp.datasets.advice import setting
from prexp.datasets.columns.strays import cure_for_strays
from prexp.datasets.sheet import Sheet, Words

_SHOWN = 40


def shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _SHOWN else line[: _SHOWN - 1] + "…"


def gap_levels(words: Words, usual: Collection[str], own: Collection[str]) -> np.ndarray:
    return np.array([level in usual or level in own for level in words.levels], bool)


def mark_of(sheet: Sheet, words: Words) -> str | None:
    return spelling.decimal_mark(words.levels) or sheet.decimal


def numbers(sheet: Sheet, position: int, column: Column) -> np.ndarray:
    """A number or date column, with NaN for gaps."""
    cells = sheet.cells(position)
    if not isinstance(cells, Words):
        values = cells
    elif column.role == "date":
        values = _checked(sheet, position, cells, column, spelling.all_days(cells.levels, column.style))
    else:
        values = _checked(sheet, position, cells, column, _level_numbers(sheet, position, cells, column))
    values = without_gap_numbers(values, column.gap_words)
    if np.isinf(values).any():
        raise UsageError(
            f"{sheet.where(position, int(np.isinf(values).argmax()) + 1)}: the value is infinite. "
            f"Correct it, or make it a gap with {setting('dataset.gaps', [*column.gap_words, 'inf'])}."
        )
    return values


def as_numbers(sheet: Sheet, position: int, words: Words, column: Column) -> np.ndarray:
    """A number for each row, with NaN for whatever is none."""
    return words.spread(_level_numbers(sheet, position, words, column), float)


def _level_numbers(sheet: Sheet, position: int, words: Words, column: Column) -> np.ndarray:
    bare = without_unit(words, column.unit)
    mark = _settled_mark(sheet, position, bare, column)
    return np.array([spelling.number(level, mark) for level in bare.levels])


def without_unit(words: Words, unit: str) -> Words:
    """Each level keeps its place, so some may now be equal."""
    if not unit:
        return words
    return Words([level.removesuffix(unit).rstrip() for level in words.levels], words.codes)


def without_gap_numbers(values: np.ndarray, gap_words: Collection[str]) -> np.ndarray:
    """A user's gap word may be a number, such as -999 or inf."""
    marks = [spelling.number(word, ".") for word in gap_words]
    if np.inf in marks:
        marks.append(-np.inf)
    return np.where(np.isin(values, marks), np.nan, values) if marks else values


def _settled_mark(sheet: Sheet, position: int, words: Words, column: Column) -> str:
    mark = mark_of(sheet, words) or (column.style if column.style in (".", ",") else None)
    unclear = [] if mark else ["," in level and spelling.is_number(level) for level in words.levels]
    if any(unclear):
        row, text = words.first_of(unclear)
        raise UsageError(
            f"{sheet.where(position, row)}: the comma in '{text}' may mark decimals or thousands. "
            f"Name the decimal mark: {setting('dataset.decimal', '.')} or {setting('dataset.decimal', ',')}."
        )
    return mark or "."


def _checked(sheet: Sheet, position: int, words: Words, column: Column, parsed: np.ndarray) -> np.ndarray:
    gaps = gap_levels(words, spelling.NUMBER_GAP_WORDS, column.gap_words)
    stray = np.isnan(parsed) & ~gaps
    if stray.any():
        row, text = words.first_of(stray)
        cures = cure_for_strays(sheet, column, words.take(stray[words.codes]).levels, row - 1)
        kind = "date" if column.role == "date" else "number"
        raise UsageError(f"{sheet.where(position, row)}: '{shortened(text)}' is not a {kind}. {cures}.")
    return words.spread(np.where(gaps, np.nan, parsed), float)


def category_codes(words: Words, column: Column) -> np.ndarray:
    """A level is also known by its value or in another letter case. An unseen one gets the next code."""
    exact = dict.fromkeys([*spelling.GAP_WORDS, *column.gap_words], GAP)
    exact |= {level: code for code, level in enumerate(column.levels)}
    if unseen := [level for level in words.levels if level not in exact]:
        alike = {loosely(level): code for code, level in enumerate(column.levels)}
        exact |= {level: alike.get(loosely(level), len(column.levels)) for level in unseen}
    return words.spread([exact[level] for level in words.levels], np.int32)


def loosely(text: str) -> str | float:
    plain = unicodedata.normalize("NFKC", text)
    value = as_number(plain)
    return (plain.casefold().removesuffix(".") or plain) if value is None else value


def categories_of(words: Words, column: Column) -> dict[str, str]:
    """The category that each word counts as. Numbers are left out, to stay as they were written."""
    texts = Words.of(level for level in words.levels if as_number(level) is None)
    codes = zip(texts.levels, category_codes(texts, column).tolist(), strict=True)
    return {text: column.levels[code] for text, code in codes if 0 <= code < len(column.levels)}
