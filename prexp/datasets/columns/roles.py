"""Decides what each column is: a number, a category, a date, text or an identifier."""

from dataclasses import replace

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Column
from prexp.core.errors import UsageError, listing
from prexp.core.labels import sorted_labels
from prexp.datasets import spelling
from prexp.datasets.advice import setting
from prexp.datasets.columns import identifiers, values
from prexp.datasets.columns.identifiers import Evidence, Finding
from prexp.datasets.columns.lookalikes import without_lookalikes
from prexp.datasets.columns.times import time_column
from prexp.datasets.sheet import LONGEST_EXACT, Cells, Sheet, Words, as_words

SPARSE = "sparse"
FREE_TEXT = "free text"
RARE_WORDS = "rare words"  # the style of short text that is left out only because it rarely repeats

# These bound the search for traits, which looks at pairs of columns.
_MOST_CANDIDATES = 8
_MOST_WITNESSES = 40
_FEWEST_MEASURES = 5


def describe_columns(sheet: Sheet, config: schema.TableData, assigned: dict[int, str]) -> list[Column]:
    """A description of each column. `assigned` has the roles that the config gives, by position."""
    gap_words = tuple(config.gaps)
    block_gaps = _block_gaps(sheet)
    style = SPARSE if sheet.is_sparse else ""
    columns = []
    candidates: dict[int, Evidence] = {}
    for position, name in enumerate(sheet.names):
        role = assigned.get(position) or sheet.declared.get(position)
        if position not in sheet.columns and role in (None, "number"):
            columns.append(Column(name, "number", (), style, block_gaps[position], gap_words))
            continue
        column, filled = _described(sheet, position, Column(name, role or "", gap_words=gap_words), config)
        if column.role == "category":
            column = without_lookalikes(sheet, position, column, config, is_declared=bool(role))
        evidence = None if filled is None else _evidence(sheet, position, column, filled)
        is_settled = position in assigned and column.is_input and not identifiers.is_named_as_subject(name)
        if evidence and not is_settled:
            finding = evidence.alone()
            column = _judged(sheet, position, column, evidence, finding, role, config)
            is_open = finding is not Finding.SUBJECTS and len(candidates) < _MOST_CANDIDATES
            if is_open and evidence.could_have_traits():
                candidates[position] = evidence
        columns.append(column)
    for position, finding in _by_traits(sheet, columns, candidates).items():
        role = assigned.get(position) or sheet.declared.get(position)
        columns[position] = _judged(
            sheet, position, columns[position], candidates[position], finding, role, config
        )
    if sheet.structures is None and not any(column.is_input for column in columns):
        position = _last_resort(sheet, columns, assigned)
        role = "text" if _has_words(sheet.words(position)) else "number"
        columns[position] = replace(columns[position], role=role)
    return columns


def with_all_text(columns: list[Column]) -> list[Column]:
    """For a raw pipeline, which gets every input in a DataFrame, and also the text that rarely repeats."""
    found = []
    for column in columns:
        if column.role == FREE_TEXT or column.style == RARE_WORDS:
            column = replace(column, role="text", style="")
        found.append(replace(column, in_frame=column.is_input))
    return found


def unit_notes(columns: list[Column]) -> list[str]:
    found = [f"'{column.name}' ({column.unit})" for column in columns if column.unit]
    return [f"Read as numbers, without the unit: {listing(found, 4)}."] if found else []


def gap_notes(sheet: Sheet, columns: list[Column]) -> list[str]:
    """Among categories, a word such as NA may well be North America."""
    found = {}
    for position, column in enumerate(columns):
        if column.role == "category" and column.gaps:
            doubtful = sheet.usual_gaps(position) - {"", "?", *column.gap_words}
            if words := doubtful.intersection(sheet.words(position).levels):
                found[column.name] = words
    if not found:
        return []
    spelt = sorted(set().union(*found.values()))
    where = listing((f"'{name}'" for name in found), 4)
    cure = setting("dataset.not_gaps", [*sheet.not_gaps, *spelt])
    return [f"In {where}, a cell with {' or '.join(spelt)} is a gap. To make it a category, set {cure}."]


def _block_gaps(sheet: Sheet) -> list[int]:
    if sheet.block is None:
        return []
    if isinstance(sheet.block, np.ndarray):
        return np.isnan(sheet.block).sum(axis=0).tolist()
    return np.bincount(sheet.block.indices[np.isnan(sheet.block.data)], minlength=len(sheet.names)).tolist()


def _described(
    sheet: Sheet, position: int, column: Column, config: schema.TableData
) -> tuple[Column, Cells | None]:
    """The column by the type of its values; and those values, if they could name rows or subjects."""
    if column.role == "time":
        described, _ = _described(sheet, position, replace(column, role=""), config)
        return time_column(sheet, position, described, config), None
    if column.role in ("identifier", "dropped"):
        cells = sheet.cells(position)
        return column, _filled(cells, column) if isinstance(cells, Words) else cells
    if column.role == "group":
        return replace(column, style=config.group_pattern or ""), None
    if column.role and not column.is_input:
        return column, None
    cells = sheet.cells(position)
    if column.role == "text":
        return _with_levels(sheet, position, column, as_words(cells)), None
    if column.role == "category":
        words = as_words(cells)
        return _with_levels(sheet, position, column, words), _filled(words, column)
    if isinstance(cells, Words):
        filled = _filled(cells, column)
        is_number = column.role == "number" or (not column.role and _is_numeric(filled))
        if not is_number and (style := _date_style(sheet, position, filled, config, column.role == "date")):
            column = replace(column, role="date", style=style)
        elif (unit := _unit_of(filled, column.role)) or is_number:
            mark = values.mark_of(sheet, values.without_unit(cells, unit))
            column = replace(column, role="number", style=mark or "", unit=unit)
        else:
            role = _word_role(filled, sheet.rows)
            column = replace(column, role=role, style=RARE_WORDS if role == "identifier" else "")
            return _with_levels(sheet, position, column, cells), filled
    column = replace(column, role=column.role or "number")
    numbers = values.numbers(sheet, position, column)
    column = replace(column, gaps=int(np.isnan(numbers).sum()))
    if column.gaps == sheet.rows:
        return replace(column, role="empty"), None
    return column, numbers if column.role == "number" else None


def _evidence(sheet: Sheet, position: int, column: Column, filled: Cells) -> Evidence | None:
    """Numbers that differ only in digits which a float loses are judged by their text."""
    evidence = Evidence.of(column.name, filled)
    if evidence and isinstance(evidence.cells, np.ndarray) and evidence.cells.max() >= LONGEST_EXACT:
        words = _filled(sheet.exact_words(position), column)
        if len(words.levels) > len(np.unique(evidence.cells)):
            return Evidence.of(column.name, words)
    return evidence


def _filled(words: Words, column: Column) -> Words:
    gaps = values.gap_levels(words, spelling.NUMBER_GAP_WORDS, column.gap_words)
    return words.take(~gaps[words.codes]).in_fixed_order()


def _judged(
    sheet: Sheet,
    position: int,
    column: Column,
    evidence: Evidence,
    finding: Finding,
    given_role: str | None,
    config: schema.TableData,
) -> Column:
    """The column in the light of a finding. A role that the config or the format gives is kept."""
    if finding in (Finding.SUBJECTS, Finding.PERHAPS_SUBJECTS):
        column = replace(column, subjects="values")
    elif not column.is_input and evidence.has_numbered_subjects():
        column = replace(column, subjects="stems")
    if given_role:
        return column
    if finding in (Finding.ROWS, Finding.SUBJECTS) or column.subjects == "stems":
        style = column.style if column.role == "number" else ""
        return replace(column, role="identifier", levels=(), style=style)
    if finding is Finding.FEATURE or not identifiers.is_named_as_id(column.name):
        return column
    if config.sequence:  # whose channels are measurements
        return replace(column, role="identifier", levels=())
    return _with_levels(sheet, position, replace(column, role="category", style=""), sheet.words(position))


def _by_traits(sheet: Sheet, columns: list[Column], candidates: dict[int, Evidence]) -> dict[int, Finding]:
    """New findings on those candidates within whose values the target, or another column, is constant."""
    if not candidates:
        return {}
    targets = [position for position in sheet.columns if columns[position].role == "target"]
    others = [position for position in sheet.columns if columns[position].role != "target"]
    in_target = identifiers.with_a_trait(sheet, candidates, targets[:_MOST_WITNESSES])
    in_others = identifiers.with_a_trait(sheet, candidates, others[:_MOST_WITNESSES])
    return {
        position: evidence.with_traits(position in in_target)
        for position, evidence in candidates.items()
        if position in in_target | in_others
    }


def _with_levels(sheet: Sheet, position: int, column: Column, words: Words) -> Column:
    gaps = values.gap_levels(words, sheet.usual_gaps(position), column.gap_words)
    column = replace(column, gaps=int(words.counts[gaps].sum()))
    if column.role != "category":
        return column
    return replace(column, levels=sorted_labels(np.array(words.levels, object)[~gaps]))


def _is_numeric(words: Words) -> bool:
    """True also for numbers with a few stray words, which are then reported."""
    sample = words.sample(2000)
    numeric = np.array([spelling.is_number(level) for level in sample.levels], bool)
    rows = len(sample.codes)
    strays = sample.counts[~numeric].sum()
    if strays == 0 or (rows > 2 and strays <= max(1, rows / 50)):
        return True
    tolerated = 0.5 if (~numeric).sum() <= 3 else 0.1
    return bool(numeric.sum() > 10 and strays <= rows * tolerated)


def _unit_of(words: Words, role: str) -> str:
    """A few values, such as 2 doors and 4 doors, are categories unless a key says otherwise."""
    if not role and len(words.levels) < _FEWEST_MEASURES:
        return ""
    unit = spelling.usual_unit(words.levels[:100])
    return unit if unit and (role or _is_numeric(values.without_unit(words, unit))) else ""


def _has_words(words: Words) -> bool:
    return not all(map(spelling.is_number, words.levels))


def _date_style(sheet: Sheet, position: int, words: Words, config: schema.TableData, certain: bool) -> str:
    given = config.date_format
    if given and words.levels and np.isfinite(spelling.all_days(words.levels[:20], given)).mean() > 0.5:
        return given
    styles = spelling.date_styles(words.levels)
    if len(styles) > 1:
        raise UsageError(
            f"{sheet.where(position)}: in dates such as '{words.levels[0]}', either number may be the day. "
            f"Set {' or '.join(setting('dataset.date_format', style) for style in styles)}."
        )
    if styles:
        return styles[0]
    return (given or spelling.ISO) if certain else ""


def _word_role(words: Words, rows: int) -> str:
    distinct = len(words.levels)
    is_long = np.mean([len(level.encode()) for level in words.levels[:1000]]) > 25
    mostly_distinct = distinct == rows > 4 or distinct > max(rows / 2, 20)
    if is_long and (mostly_distinct or distinct > max(rows / 10, 100)):
        return FREE_TEXT
    return "identifier" if mostly_distinct else "category"


def _last_resort(sheet: Sheet, columns: list[Column], assigned: dict[int, str]) -> int:
    """With no other input, the longest of the columns that were left out by their content."""
    lengths = {
        position: np.mean([len(level) for level in sheet.words(position).levels])
        for position, column in enumerate(columns)
        if column.role in (FREE_TEXT, "identifier")
        and position not in assigned
        and not identifiers.is_named_as_id(column.name)
    }
    if not lengths:
        found = listing(f"'{values.shortened(column.name)}' ({column.role})" for column in columns)
        cure = "Check dataset.delimiter." if len(columns) == 1 else "Check dataset.drop and dataset.roles."
        raise UsageError(f"{sheet.source} has no column left to learn from: {found}. {cure}")
    return max(lengths, key=lengths.__getitem__)
