"""The subjects that a table's columns seem to name, and what to say of them."""

from collections.abc import Sequence

import numpy as np

from prexp.core import schema
from prexp.core.dataset import GAP, Column, Subjects
from prexp.core.errors import listing
from prexp.datasets import spelling
from prexp.datasets.advice import setting
from prexp.datasets.columns import identifiers, values
from prexp.datasets.columns.encoding import Placed
from prexp.datasets.sheet import Words, joined_words


def subjects_of(
    placed: Sequence[Placed], columns: Sequence[Column], config: schema.TableData
) -> tuple[Subjects, ...]:
    """One entry for each way in which the columns divide the rows. Columns that agree share an entry."""
    alike: dict[bytes, list[Column]] = {}
    for column in columns:
        if column.subjects:
            codes = _codes(placed, column)
            if identifiers.repeats_like_subjects(codes.max() + 1, int((codes != GAP).sum())):
                alike.setdefault(codes.tobytes(), []).append(column)
    found = []
    for key, members in alike.items():
        members.sort(key=lambda column: (not identifiers.is_named_as_subject(column.name), column.is_input))
        codes = np.frombuffer(key, np.int32)
        found.append(Subjects(codes, _finding(members, codes), _cure(members, codes, config)))
    return tuple(found)


def _codes(placed: Sequence[Placed], column: Column) -> np.ndarray:
    """Numbered as they first appear, so that columns which divide the rows alike have equal codes."""
    parts = []
    for sheet, places in placed:
        if places.get(column.name) not in sheet.columns:
            parts.append(Words([""], np.zeros(sheet.rows, np.int32)))
            continue
        words = sheet.exact_words(places[column.name])
        if column.subjects == "stems":
            words = identifiers.stems(words) or words
        parts.append(words)
    # A test file is read as text, where the training file's 007 may have been read as 7.
    words = joined_words(parts).renamed(lambda level: level.lstrip("0") or level[:1])
    filled = ~values.gap_levels(words, spelling.NUMBER_GAP_WORDS, column.gap_words)[words.codes]
    _, firsts, inverse = np.unique(words.codes[filled], return_index=True, return_inverse=True)
    codes = np.full(len(filled), GAP, np.int32)
    codes[filled] = np.argsort(np.argsort(firsts))[inverse]
    return codes


def _finding(members: list[Column], codes: np.ndarray) -> str:
    names = listing((f"'{column.name}'" for column in members), 24)
    start = f"The columns {names} look" if len(members) > 1 else f"The column {names} looks"
    return f"{start} like a subject id: {codes.max() + 1:,} values in {len(codes):,} rows."


def _cure(members: list[Column], codes: np.ndarray, config: schema.TableData) -> str:
    column = members[0]
    settings = [setting("dataset.group", column.name)]
    if column.subjects == "stems":
        settings.append(setting("dataset.group_pattern", identifiers.STEM_PATTERN))
    elif config.group_pattern:
        settings.append("dataset.group_pattern=null")
    if config.group and config.group not in config.drop:  # or it would become an input
        settings.append(setting("dataset.drop", [*config.drop, config.group]))
    start = "Fill its gaps, and set" if (codes == GAP).any() else "Set"
    cure = f"{start} {' '.join(settings)}"
    if column.subjects == "values" and not identifiers.is_named_as_subject(column.name):
        cure += " (if it is a feature, list it in dataset.roles.category or dataset.roles.number)"
    return f"{cure}."
