"""What to do about words in a column of numbers or dates."""

from prexp.core.dataset import Column
from prexp.datasets import spelling
from prexp.datasets.advice import setting
from prexp.datasets.sheet import Sheet

_MOST_GAP_WORDS = 10
_LONGEST_GAP_WORD = 40


def cure_for_strays(sheet: Sheet, column: Column, strays: list[str], row: int) -> str:
    """`row` is the first that has one of the stray words, counted from 0."""
    if column.name in strays:
        return "The header is repeated there: remove that row"
    if cure := _cure_for_a_row_of_words(sheet, row):
        return cure
    cures = "Correct it"
    if len(strays) <= _MOST_GAP_WORDS and max(map(len, strays)) <= _LONGEST_GAP_WORD:
        cures += f", or make it a gap with {setting('dataset.gaps', [*column.gap_words, *sorted(strays)])}"
    if column.role == "date":
        cures += ", or set dataset.date_format"
    elif column.role == "number":
        cures += f", or set {setting('dataset.roles.category', [column.name])}"
    if row == 0 and not sheet.named:
        cures += ". If that row is the header, set dataset.header=true"
    return cures


def _cure_for_a_row_of_words(sheet: Sheet, row: int) -> str | None:
    """A row with no number in it is a second header, or the classes of samples that are in columns."""
    if sheet.rows_above is None or not sheet.named or len(sheet.names) < 3:
        return None
    name, *words = sheet.row(row)
    if any(map(spelling.is_number, words)) or sum(map(bool, words)) < 2:
        return None
    names_its_rows = name and len(sheet.words(0).levels) == sheet.rows
    if names_its_rows and 1 < len(set(words)) <= len(words) / 2 + 1 < len(words):
        keys = f"dataset.transpose=true {setting('dataset.target', name)}"
        return f"That row has only words. If each column is a sample, set {keys}"
    if row == 0:
        return (
            f"That row has only words. If it is the header, set dataset.skip={sheet.rows_above}. "
            "If it holds units or remarks, remove it"
        )
    return None
