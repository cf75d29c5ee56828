"""Class labels are the user's text. This orders them and finds the one that a config names."""

import math
from collections.abc import Iterable, Sequence

from prexp.core.errors import UsageError, suggestion


def as_number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in text else None


def sorted_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """By value where all are numbers, else by text."""
    names = sorted(set(labels))
    numbers = {name: as_number(name) for name in names}
    if None not in numbers.values():
        names.sort(key=float)
    return tuple(names)


def find_label(given: str, classes: Sequence[str], key: str) -> int:
    """The class written exactly so, else the only one with that value or in another letter case."""
    if given in classes:
        return classes.index(given)
    value = as_number(given)
    alike = [
        index
        for index, name in enumerate(classes)
        if name.casefold() == given.casefold() or (value is not None and as_number(name) == value)
    ]
    if len(alike) == 1:
        return alike[0]
    raise UsageError(f"{key}: the data has no class '{given}'. {suggestion(given, classes)}")


def positive_class(
    classes: Sequence[str], counts: Sequence[int], given: str | None, misses: Sequence[float]
) -> int | None:
    """Of two classes: the one given, else the dearer to miss, else the conventional one, else the rarer."""
    if len(classes) != 2:
        if given is not None:
            raise UsageError(
                f"metric.positive is for two classes, and this data has {len(classes)}. "
                "Remove it; metric=full gives the figures of each class."
            )
        return None
    if given is not None:
        return find_label(given, classes, "metric.positive")
    if not math.isclose(*misses):
        return int(misses[1] > misses[0])
    conventional = [name.casefold() in ("true", "yes") or as_number(name) == 1 for name in classes]
    if sum(conventional) == 1:
        return conventional.index(True)
    return 0 if counts[0] < counts[1] else 1
