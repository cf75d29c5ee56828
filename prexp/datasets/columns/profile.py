"""A summary of the training data, by which new data that is plainly unlike it is noticed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prexp.core.dataset import GAP, Column, Inputs
from prexp.core.errors import listing
from prexp.datasets.columns.encoding import with_role

_MOST_ROWS = 20_000
_FEWEST_VALUES = 10
_OTHER_UNIT = 20  # the ratio of typical sizes from which the unit seems to have changed


@dataclass(frozen=True)
class Profile:
    """A few figures for each input column, and no rows. Sparse numbers, sequences and graphs have none."""

    numbers: tuple[str, ...]  # with the dates
    categories: tuple[str, ...]
    texts: tuple[str, ...]
    gap_rates: np.ndarray  # for all three, in that order
    is_date: np.ndarray
    counts: np.ndarray  # how many numbers the figures of a column rest on
    quartiles: np.ndarray  # columns × 5, from the least to the greatest
    sizes: np.ndarray  # columns × 3: the first, fifth and ninth decile of the sizes of numbers other than 0
    seen: tuple[np.ndarray, ...]  # the codes of each category column
    unseen_rates: np.ndarray

    @classmethod
    def of(cls, inputs: Inputs, columns: Sequence[Column]) -> "Profile":
        """From the rows that a model was fitted on."""
        measured = with_role(columns, "number", "date") if isinstance(inputs.numbers, np.ndarray) else []
        numbers = [_filled(column) for column in _number_columns(inputs, len(measured))]
        tallies = [np.unique(codes[codes != GAP], return_counts=True) for codes in inputs.categories.T]
        return cls(
            numbers=tuple(column.name for column in measured),
            categories=tuple(column.name for column in with_role(columns, "category")),
            texts=tuple(column.name for column in with_role(columns, "text")),
            gap_rates=(_gaps(inputs, len(measured)) + 1) / (len(inputs) + 2),
            is_date=np.array([column.role == "date" for column in measured], bool),
            counts=np.array([len(values) for values in numbers], int),
            quartiles=np.array([_quantiles(values, [0, 0.25, 0.5, 0.75, 1]) for values in numbers]),
            sizes=np.array([_quantiles(_sizes(values), [0.1, 0.5, 0.9]) for values in numbers]),
            seen=tuple(codes for codes, _ in tallies),
            # Good and Turing: new values are as frequent as those that were seen once.
            unseen_rates=np.array([((rows == 1).sum() + 1) / (rows.sum() + 2) for _, rows in tallies]),
        )

    def alerts(self, inputs: Inputs) -> list[str]:
        """One alert for each way in which columns of the new rows differ, with the names of those columns."""
        names = (*self.numbers, *self.categories, *self.texts)
        rows = len(inputs)
        found: dict[str, list[str]] = {}
        for name, gaps, rate in zip(names, _gaps(inputs, len(self.numbers)), self.gap_rates, strict=True):
            if gaps == rows and self._is_no_chance(gaps, rows, rate):
                found.setdefault("there are only gaps", []).append(name)
        for index, column in enumerate(_number_columns(inputs, len(self.numbers))):
            # New rows are expected to have later dates.
            if not self.is_date[index] and (change := self._change(index, _filled(column))):
                found.setdefault(change, []).append(self.numbers[index])
        for index, codes in enumerate(inputs.categories.T):
            filled = codes[codes != GAP]
            unseen = int(np.isin(filled, self.seen[index], invert=True).sum())
            if unseen > len(filled) / 2 and self._is_no_chance(unseen, len(filled), self.unseen_rates[index]):
                change = "most values are categories that the model has never seen"
                found.setdefault(change, []).append(self.categories[index])
        return [_alert(change, columns) for change, columns in found.items()]

    def _change(self, index: int, values: np.ndarray) -> str | None:
        if not len(values) or self.counts[index] < _FEWEST_VALUES:
            return None
        sizes = _sizes(values)
        small, typical, large = self.sizes[index]
        if len(sizes):
            ratio = np.median(sizes) / typical
            if ratio > _OTHER_UNIT and self._are_most(sizes > large, 0.15):
                return "the numbers are many times larger, as if in another unit"
            if ratio < 1 / _OTHER_UNIT and self._are_most(sizes < small, 0.15):
                return "the numbers are many times smaller, as if in another unit"
        least, *_, greatest = self.quartiles[index]
        margin = (greatest - least) / 2
        outside = (values < least - margin) | (values > greatest + margin)
        if self._are_most(outside, 2 / self.counts[index]) or self._are_absurd(index, values):
            return "the numbers lie far outside the range that the model has seen"
        return None

    def _are_absurd(self, index: int, values: np.ndarray) -> bool:
        """So far out that even one row shows it. Only a column without a long tail can tell."""
        least, lower, median, upper, greatest = self.quartiles[index]
        width = greatest - least
        if not 0 < width < 20 * (upper - lower):
            return False
        floor = least / 10 if least > median / 5 > 0 else least - 10 * width
        is_absurd = (values < floor) | (values > greatest + 10 * width)
        return bool((is_absurd & (values != 0)).all())

    def _are_most(self, marked: np.ndarray, rate: float) -> bool:
        return bool(marked.mean() > 0.6) and self._is_no_chance(int(marked.sum()), len(marked), rate)

    def _is_no_chance(self, count: int, rows: int, rate: float) -> bool:
        """Whether, by Chernoff's bound, any column shows so many by chance at most once in 100,000 times."""
        share = count / rows
        if share <= rate:
            return False
        surprise = count * np.log(share / rate)
        if count < rows:
            surprise += (rows - count) * np.log((1 - share) / (1 - rate))
        return rows > 2 and bool(surprise > np.log(1e5 * len(self.gap_rates)))


def _number_columns(inputs: Inputs, count: int) -> np.ndarray:
    """A row for each column. Of large data, only evenly spaced rows."""
    if not count:
        return np.empty((0, 0))
    return inputs.numbers[:: max(1, len(inputs) // _MOST_ROWS)].T


def _gaps(inputs: Inputs, numbers: int) -> np.ndarray:
    marks = [inputs.categories == GAP, inputs.texts == ""]
    if numbers:
        marks.insert(0, np.isnan(inputs.numbers))
    return np.concatenate([marked.sum(axis=0) for marked in marks])


def _filled(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _sizes(values: np.ndarray) -> np.ndarray:
    return np.abs(values[values != 0])


def _quantiles(values: np.ndarray, shares: list[float]) -> np.ndarray:
    if len(values) < _FEWEST_VALUES:
        return np.full(len(shares), np.nan)
    return np.quantile(values, shares)


def _alert(change: str, names: list[str]) -> str:
    where = "columns" if len(names) > 1 else "column"
    quoted = listing(f"'{name}'" for name in names)
    return (
        f"The new data is unlike the training data: in the {where} {quoted}, {change}. "
        "The answers may be wrong: check how the data was made."
    )
