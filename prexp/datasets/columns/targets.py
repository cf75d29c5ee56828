"""The target columns as classes, values or labels; and the groups."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prexp.core import limits, schema
from prexp.core.dataset import GAP, Column, Levels
from prexp.core.errors import UsageError, listing
from prexp.core.labels import sorted_labels
from prexp.datasets import spelling
from prexp.datasets.advice import setting
from prexp.datasets.columns import values
from prexp.datasets.sheet import Sheet, Words, joined_words

Source = tuple[Sheet, int]  # a column of the training file or of the test file

_PRESENT = {"true", "yes", "y", "t", "是", 1.0}
_ABSENT = {"false", "no", "n", "f", "否", 0.0, -1.0}


class NoClasses(UsageError):
    """The column holds no classes."""


class Continuous(NoClasses):
    """The column holds measurements."""


@dataclass(frozen=True)
class Targets:
    values: np.ndarray
    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def _words(sources: Sequence[Source]) -> Words:
    return joined_words([sheet.words(position) for sheet, position in sources])


def classes_of(sources: Sequence[Source], config: schema.TableData, declared: bool) -> Targets:
    """Class codes. `declared`: the column holds classes, however many numbers it has."""
    sheet, position = sources[0]
    words = _words(sources)
    usual = sheet.usual_gaps(position)
    gaps = {*usual & {"", "?"}, *config.gaps}
    others = [level for level in words.levels if level not in gaps and level not in usual]
    is_numeric = bool(others) and all(map(spelling.is_number, others))
    if is_numeric:
        gaps |= usual
    counts = {
        level: count
        for level, count in zip(words.levels, words.counts.tolist(), strict=True)
        if level not in gaps
    }
    _check_classes(sources[0], counts, is_numeric, declared, config)
    training = set(sheet.words(position).levels) if len(sources) > 1 else counts.keys()
    preferred = sorted(counts, key=lambda level: (level not in training, -counts[level], len(level), level))
    spelled = _merged(preferred, config, sheet.where(position))
    classes = sorted_labels(spelled.values())
    if len(classes) < 2:
        found = f"only the class '{classes[0]}'" if classes else "no labels"
        raise NoClasses(
            f"{sheet.where(position)} has {found}, and at least 2 classes are needed. Check dataset.target."
        )
    codes = {name: code for code, name in enumerate(classes)}
    notes = []
    if merged := [f"'{level}' as '{name}'" for level, name in spelled.items() if level != name]:
        notes.append(
            f"Labels read as one class: {listing(merged)}. dataset.merge_labels=false keeps them apart."
        )
    if untrained := [name for name in classes if name not in training]:
        notes.append(f"Only the test file has these classes: {listing(untrained)}.")
    level_codes = [codes[spelled[level]] if level in spelled else GAP for level in words.levels]
    return Targets(words.spread(level_codes, np.int64), classes, tuple(notes))


def _check_classes(
    source: Source, counts: dict[str, int], is_numeric: bool, declared: bool, config: schema.TableData
) -> None:
    sheet, position = source
    where = sheet.where(position)
    distinct = len(counts)
    rows = sum(counts.values())
    lone = sum(count == 1 for count in counts.values())
    if is_numeric and not declared:
        mark = spelling.decimal_mark(counts) or "."
        fractional = any(spelling.number(level, mark) % 1 for level in counts)
        many = distinct > 20 or (distinct > 2 and lone > distinct / 2)
        if (fractional and many) or (distinct > 30 and lone > distinct / 5) or distinct > limits.CLASSES:
            cures = "Use regressor=ridge, or name another dataset.target."
            if distinct <= limits.CLASSES:
                as_classes = setting(
                    "dataset.roles.category", [*config.roles.category, sheet.names[position]]
                )
                cures += f" If they are classes, set {as_classes}."
            if sheet.rows_above == 0 and not sheet.named:
                cures += " If each line is a label and then a sequence, set dataset.format=ucr."
            raise Continuous(
                f"{where} is continuous: it has {distinct:,} different numbers in {rows:,} rows. {cures}"
            )
    if distinct > limits.CLASSES or (not declared and distinct > 20 and lone > rows / 2):
        raise NoClasses(
            f"{where} has {distinct:,} different values in {rows:,} rows, too many for classes (the limit is "
            f"{limits.CLASSES:,}, and most rows must share theirs). Name the class column in dataset.target."
        )


def _merged(levels: list[str], config: schema.TableData, where: str) -> dict[str, str]:
    """The class of each label, which is spelt as the earliest of its labels."""
    if config.merge_labels is False:
        return {level: level for level in levels}
    same: dict[str, str] = {}
    alike: dict[str | float, str] = {}
    spelled = {}
    for level in levels:
        plain = " ".join(level.split()).removesuffix(".") or level
        plain = re.sub(r"^\+?(-?\d+)[.,]0+$|^\+(\d+)$", r"\1\2", plain)
        name = same.setdefault(plain, level)
        spelled[level] = alike.setdefault(values.loosely(plain.replace(" ", "")), name)
        if spelled[level] != name and not config.merge_labels:
            raise UsageError(
                f"{where} has the labels '{spelled[level]}' and '{level}'. Set dataset.merge_labels=true if "
                "they are one class, or dataset.merge_labels=false if they are two."
            )
    return spelled


def values_of(sources: Sequence[Source], config: schema.TableData) -> Targets:
    """The numbers that a regressor learns."""
    parts = []
    for sheet, position in sources:
        cells = sheet.cells(position)
        if isinstance(cells, Words) and any(cells.levels) and not any(map(spelling.is_number, cells.levels)):
            raise UsageError(
                f"{sheet.where(position)} holds words such as '{values.shortened(max(cells.levels))}', and "
                "a regressor needs numbers. Use a classifier, another dataset.target, or dataset=diabetes."
            )
        column = Column(sheet.names[position], "target", gap_words=tuple(config.gaps))
        parts.append(values.numbers(sheet, position, column))
    if np.isnan(parts[0]).all():
        sheet, position = sources[0]
        raise UsageError(f"{sheet.where(position)} is empty. Check dataset.target.")
    return Targets(np.concatenate(parts).astype(np.float64))


def labels_of(labels: Sequence[Sequence[Source]], config: schema.TableData) -> Targets:
    """A column of 0 and 1 for each label."""
    if len(labels) > limits.CLASSES:
        raise UsageError(
            f"dataset.target names {len(labels):,} labels, past the limit of {limits.CLASSES:,}."
        )
    columns = [np.concatenate([_presence(*source, config) for source in sources]) for sources in labels]
    return Targets(np.column_stack(columns), tuple(sheet.names[position] for (sheet, position), *_ in labels))


def _presence(sheet: Sheet, position: int, config: schema.TableData) -> np.ndarray:
    words = sheet.words(position)
    gaps = values.gap_levels(words, spelling.GAP_WORDS, config.gaps)
    meanings = [values.loosely(level) for level in words.levels]
    stray = ~gaps & [meaning not in _PRESENT and meaning not in _ABSENT for meaning in meanings]
    if stray.any():
        row, text = words.first_of(stray)
        raise UsageError(
            f"{sheet.where(position, row)}: '{values.shortened(text)}' is not 0 or 1, true or false, yes or "
            "no. Several columns in dataset.target are read as labels that each row has or lacks."
        )
    return words.spread(np.where(gaps, GAP, [meaning in _PRESENT for meaning in meanings]), np.int64)


def groups_of(sources: Sequence[Source], config: schema.TableData) -> Levels:
    """Each row's group."""
    words = joined_words([_group_names(*source, config) for source in sources])
    codes = {name: code for code, name in enumerate(sorted_labels(words.levels))}
    return Levels(words.spread([codes[level] for level in words.levels], np.int64), tuple(codes))


def _group_names(sheet: Sheet, position: int, config: schema.TableData) -> Words:
    words = sheet.words(position)
    if (gaps := values.gap_levels(words, ("", "?"), config.gaps)).any():
        raise UsageError(
            f"dataset.group: {sheet.where(position, words.first_of(gaps)[0])} is empty. "
            "Give every row a group."
        )
    if config.group_pattern is None:
        return words
    try:
        pattern = re.compile(config.group_pattern)
    except re.error as error:
        raise UsageError(f"dataset.group_pattern is no regular expression: {error}.") from error
    part = 1 if pattern.groups else 0
    found = {level: match[part] for level in words.levels if (match := pattern.search(level))}
    if len(found) < len(words.levels):
        row, text = words.first_of([level not in found for level in words.levels])
        raise UsageError(f"dataset.group_pattern matches nothing in '{text}' ({sheet.where(position, row)}).")
    return words.renamed(found.__getitem__)
