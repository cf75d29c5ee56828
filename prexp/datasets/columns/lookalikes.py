"""Categories that differ only as male, MALE and male. do, which may be slips or may be genotypes."""

from collections.abc import Sequence
from dataclasses import replace

from prexp.core import schema
from prexp.core.dataset import Column
from prexp.core.errors import UsageError
from prexp.datasets.advice import setting
from prexp.datasets.columns.values import loosely, shortened
from prexp.datasets.sheet import Sheet


def without_lookalikes(
    sheet: Sheet, position: int, column: Column, config: schema.TableData, is_declared: bool
) -> Column:
    """`is_declared`: a key or the file calls it a category, so its levels stand unless they are merged."""
    if config.merge_labels is False or (is_declared and not config.merge_labels):
        return column
    groups = _alike(column.levels)
    if not groups:
        return column
    if not config.merge_labels:
        one, other = map(shortened, groups[0][:2])
        apart = setting("dataset.roles.category", [*config.roles.category, column.name])
        raise UsageError(
            f"{sheet.where(position)} has the categories '{one}' and '{other}'. "
            f"Set dataset.merge_labels=true if they are one, or {apart} if they are two."
        )
    words = sheet.words(position)
    counts = dict(zip(words.levels, words.counts.tolist(), strict=True))
    rarer = {level for group in groups for level in sorted(group, key=lambda level: -counts[level])[1:]}
    return replace(column, levels=tuple(level for level in column.levels if level not in rarer))


def _alike(levels: Sequence[str]) -> list[list[str]]:
    """Numbers are left apart, since codes such as 250.1 and 250.10 differ."""
    groups: dict[str | float, list[str]] = {}
    for level in levels:
        groups.setdefault(loosely(level), []).append(level)
    return [group for key, group in groups.items() if isinstance(key, str) and len(group) > 1]
