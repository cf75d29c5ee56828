"""Decides what each column is: a number, a category, a date, text or an identifier."""

import re
from dataclasses import replace

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Column
from prexp.core.errors import UsageError, listing
from prexp.core.labels import sorted_labels
from prexp.datasets import spelling, values
from prexp.datasets.sheet import Sheet, Words, as_words

SPARSE = "sparse"
FREE_TEXT = "free text"

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid))|.*[a-z](Id|ID)|(?i:id[\W_].*)|.*(编号|序号|学号)")
_ROW_NAME = re.compile(
    r"(?i)Unnamed: \d+|(row|case|sample|record)[\W_]?(names?|no|num|number)?|index|idx|no\.?|nr\.?|#"
)
_FEWEST_FOR_A_PATTERN = 10


def describe_columns(sheet: Sheet, config: schema.TableData, assigned: dict[int, str]) -> list[Column]:
    gap_words = tuple(config.gaps)
    block_gaps = _block_gaps(sheet)
    style = SPARSE if sheet.is_sparse else ""
    columns = []
    for position, name in enumerate(sheet.names):
        role = assigned.get(position) or sheet.declared.get(position)
        if position not in sheet.columns and role in (None, "number"):
            columns.append(Column(name, "number", (), style, block_gaps[position], gap_words))
        else:
            column = Column(name, role or "", gap_words=gap_words)
            columns.append(_described(sheet, position, column, config, position in assigned))
    if sheet.structures is None and not any(column.is_input for column in columns):
        position = _last_resort(sheet, columns, assigned)
        role = "text" if _has_words(sheet.words(position)) else "number"
        columns[position] = replace(columns[position], role=role)
    return columns


def _block_gaps(sheet: Sheet) -> list[int]:
    if sheet.block is None:
        return []
    if sheet.is_sparse:
        return np.bincount(
            sheet.block.indices[np.isnan(sheet.block.data)], minlength=len(sheet.names)
        ).tolist()
    return np.isnan(sheet.block).sum(axis=0).tolist()


def _described(sheet: Sheet, position: int, column: Column, config: schema.TableData, chosen: bool) -> Column:
    if column.role == "time":
        return replace(_described(sheet, position, replace(column, role=""), config, True), role="time")
    if column.role and not column.is_input:
        return column
    cells = sheet.cells(position)
    if column.role in ("category", "text"):
        return _with_levels(column, as_words(cells))
    style = ""
    if isinstance(cells, Words):
        filled = cells.take(
            ~values.gap_levels(cells, spelling.NUMBER_GAP_WORDS, column.gap_words)[cells.codes]
        )
        role = column.role or ("number" if _is_numeric(filled) else "")
        style = values.mark_of(sheet, cells) or "" if role == "number" else ""
        if role != "number":
            style = _date_style(sheet, position, filled, config, role == "date")
            role = "date" if style else _word_role(column.name, filled, sheet.rows)
        column = replace(column, role=role, style=style)
        if role not in ("number", "date"):
            return _with_levels(column, cells)
    column = replace(column, role=column.role or "number")
    if (
        not chosen
        and column.role == "number"
        and sheet.named
        and _ID_NAME.fullmatch(column.name)
        and _is_whole(cells)
    ):
        return replace(column, role="identifier")
    numbers = values.numbers(sheet, position, column)
    gaps = int(np.isnan(numbers).sum())
    if gaps == sheet.rows:
        return replace(column, role="empty", gaps=gaps)
    if not chosen and column.role == "number" and _counts_rows(column.name, position, numbers):
        return replace(column, role="identifier")
    return replace(column, gaps=gaps)


def _with_levels(column: Column, words: Words) -> Column:
    gaps = values.gap_levels(words, spelling.GAP_WORDS, column.gap_words)
    column = replace(column, gaps=int(words.counts[gaps].sum()))
    if column.role != "category":
        return column
    return replace(column, levels=sorted_labels(np.array(words.levels, object)[~gaps]))


def _is_numeric(words: Words) -> bool:
    """True also for numbers with a few stray words, which are then reported."""
    sample = words.take(np.arange(0, len(words.codes), max(1, len(words.codes) // 2000)))
    numeric = np.array([spelling.is_number(level) for level in sample.levels], bool)
    rows, strays = len(sample.codes), sample.counts[~numeric].sum()
    if strays == 0 or (rows > 2 and strays <= max(1, rows / 50)):
        return True
    return bool(numeric.sum() > 10 and strays <= rows * (0.5 if (~numeric).sum() <= 3 else 0.1))


def _has_words(words: Words) -> bool:
    return not all(map(spelling.is_number, words.levels))


def _date_style(sheet: Sheet, position: int, words: Words, config: schema.TableData, certain: bool) -> str:
    given = config.date_format
    if given and (certain or np.isfinite(spelling.all_days(words.levels[:20], given)).mean() > 0.5):
        return given
    styles = spelling.date_styles(words.levels)
    if len(styles) > 1:
        raise UsageError(
            f"{sheet.where(position)}: in dates such as '{words.levels[0]}', either number may be the day. "
            f"Set dataset.date_format to one of {listing(styles)}."
        )
    return styles[0] if styles else spelling.ISO if certain else ""


def _word_role(name: str, words: Words, rows: int) -> str:
    distinct = len(words.levels)
    if _ID_NAME.fullmatch(name):
        return "identifier"
    sample = words.levels[:1000]
    is_long = np.mean([len(level.encode()) for level in sample]) > 25
    mostly_distinct = distinct == rows > 4 or (distinct > rows / 2 and distinct > 2 * _FEWEST_FOR_A_PATTERN)
    if is_long and (mostly_distinct or (distinct > 100 and distinct > rows / 10)):
        return FREE_TEXT
    return "identifier" if mostly_distinct else "category"


def _is_whole(cells: np.ndarray | Words) -> bool:
    if isinstance(cells, Words):
        return all(
            level.removesuffix(".0").isdigit() or not spelling.is_number(level) for level in cells.levels
        )
    return not (np.nan_to_num(cells) % 1).any()


def _counts_rows(name: str, position: int, numbers: np.ndarray) -> bool:
    """Distinct whole numbers that are named as row numbers, leave none out, or rise in the first column."""
    head = numbers[:100]
    if np.isnan(head).any() or (head % 1).any() or len(np.unique(head)) < len(head):
        return False
    ordered = np.sort(numbers)
    if not (np.diff(ordered) >= 1).all():
        return False
    consecutive = ordered[-1] - ordered[0] == len(numbers) - 1
    rising = position == 0 and (ordered == numbers).all()
    return bool(
        _ROW_NAME.fullmatch(name) or ((consecutive or rising) and len(numbers) >= _FEWEST_FOR_A_PATTERN)
    )


def _last_resort(sheet: Sheet, columns: list[Column], assigned: dict[int, str]) -> int:
    """With no other input, the longest of the columns that were left out by their content."""
    lengths = {
        position: np.mean([len(level) for level in sheet.words(position).levels[:1000]])
        for position, column in enumerate(columns)
        if column.role in (FREE_TEXT, "identifier")
        and position not in assigned
        and not (_ID_NAME.fullmatch(column.name) or _ROW_NAME.fullmatch(column.name))
    }
    if not lengths:
        found = listing(f"'{values.shortened(column.name)}' ({column.role})" for column in columns)
        cure = "Check dataset.delimiter." if len(columns) == 1 else "Check dataset.drop and dataset.roles."
        raise UsageError(f"{sheet.source} has no column left to learn from: {found}. {cure}")
    return max(lengths, key=lengths.__getitem__)
