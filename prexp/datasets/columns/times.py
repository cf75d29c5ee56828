"""The column of dataset.time, as values that can be put in order and subtracted."""

from dataclasses import replace

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Column
from prexp.core.errors import UsageError
from prexp.datasets import spelling
from prexp.datasets.columns import values
from prexp.datasets.sheet import Sheet, held

_NUMBER_STYLES = ("", ".", ",")
# Months and times of day. Only a column that is known to hold times is tried with these.
_PARTIAL_FORMATS = ("%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%H:%M", "%H:%M:%S", "%H:%M:%S.%f")


def time_column(sheet: Sheet, position: int, found: Column, config: schema.TableData) -> Column:
    """The column with the style of its times. `found` is what it would be if no key named it."""
    column = replace(found, role="time", levels=())
    if found.role in ("date", "empty") or (found.role == "number" and not config.date_format):
        return column
    texts = [level for level in sheet.words(position).levels[:20] if level not in spelling.GAP_WORDS]
    for style in filter(None, (config.date_format, *_PARTIAL_FORMATS)):
        if texts and np.isfinite(spelling.all_days(texts, style)).mean() > 0.5:
            return replace(column, style=style)
    if found.role == "number":
        return column
    raise UsageError(
        f"dataset.time: {sheet.where(position)} holds neither dates nor numbers, but text such as "
        f"'{values.shortened(next(iter(texts), ''))}'. Name another column, or set dataset.date_format."
    )


def times_of(sheet: Sheet, position: int, column: Column) -> np.ndarray:
    """Floats for numbers, and datetime64 for dates and times."""
    if column.style in _NUMBER_STYLES:
        return _without_gaps(values.numbers(sheet, position, column), sheet, position)
    words = sheet.words(position)  # since a date such as 20240131 may have been read as a number
    as_text = replace(sheet, columns={position: held(words)})
    days = _without_gaps(values.numbers(as_text, position, replace(column, role="date")), sheet, position)
    return spelling.moments(days)


def _without_gaps(times: np.ndarray, sheet: Sheet, position: int) -> np.ndarray:
    if np.isnan(times).any():
        raise UsageError(
            f"{sheet.where(position, int(np.isnan(times).argmax()) + 1)}: the time is empty. "
            "Give every row a value in the column of dataset.time."
        )
    return times.astype(float)
