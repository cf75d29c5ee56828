"""Codes each column of a table by itself, so that nothing of one column can reach another's code."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_FEW_VALUES = 10  # a column of numbers with no more than these is taken as levels
_MOST_LEVELS = 30
_KNOTS = 200


class Coding:
    """Gives each cell a code, which is NaN for a gap, and from that the statistics that a density needs."""

    is_gaussian = False

    def codes(self, column: "Series") -> np.ndarray:
        raise NotImplementedError

    def statistics(self, codes: np.ndarray) -> np.ndarray:
        """A row for each code. The last column marks the gaps."""
        raise NotImplementedError


class Categories(Coding):
    """The commonest ones are levels, and all the others share one more."""

    def __init__(self, training: "Series") -> None:
        names, counts = np.unique(training.dropna().astype(str).to_numpy(str), return_counts=True)
        self.levels = names[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]].tolist()

    def codes(self, column: "Series") -> np.ndarray:
        places = {level: place for place, level in enumerate(self.levels)}
        codes = column.astype(str).map(places).fillna(len(places)).to_numpy(float)
        return np.where(column.isna(), np.nan, codes)

    def statistics(self, codes: np.ndarray) -> np.ndarray:
        return _indicators(codes, len(self.levels) + 1)


class FewNumbers(Coding):
    """Each is a level, and a new number takes the nearest."""

    def __init__(self, values: np.ndarray) -> None:
        self.bounds = values[:-1] / 2 + values[1:] / 2

    def codes(self, column: "Series") -> np.ndarray:
        numbers = _numbers(column)
        return np.where(np.isnan(numbers), np.nan, np.searchsorted(self.bounds, numbers))

    def statistics(self, codes: np.ndarray) -> np.ndarray:
        return _indicators(codes, len(self.bounds) + 1)


class NormalScores(Coding):
    """A number's rank among the training rows, on a normal scale. So skew and outliers do no harm."""

    is_gaussian = True

    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        scores = ndtri((np.cumsum(counts) - counts / 2) / counts.sum())
        wanted = np.linspace(scores[0], scores[-1], _KNOTS)
        kept = np.unique(np.searchsorted(scores, wanted).clip(max=len(scores) - 1))
        self.knots, self.scores = values[kept], scores[kept]

    def codes(self, column: "Series") -> np.ndarray:
        return np.interp(_numbers(column), self.knots, self.scores)

    def statistics(self, codes: np.ndarray) -> np.ndarray:
        gaps, scores = np.isnan(codes), np.nan_to_num(codes)
        return np.column_stack([~gaps, scores, scores**2, gaps])


def coding_of(training: "Series") -> Coding:
    if training.dtype.kind not in "biufM":
        return Categories(training)
    numbers = _numbers(training)
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    return FewNumbers(values) if len(values) <= _FEW_VALUES else NormalScores(values, counts)


def columns_of(table: "DataFrame") -> list["Series"]:
    return [column for _, column in table.items()]


def _numbers(column: "Series") -> np.ndarray:
    if column.dtype.kind == "M":
        return (column.to_numpy("datetime64[ms]") - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
    return column.to_numpy(float, na_value=np.nan)


def _indicators(codes: np.ndarray, levels: int) -> np.ndarray:
    return np.eye(levels + 1)[np.nan_to_num(codes, nan=levels).astype(int)]
