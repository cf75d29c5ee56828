"""What a context is given, and what it must do."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from prexp.core.dataset import Dataset, Inputs
from prexp.core.errors import UsageError

_POSITIONS = {
    1: "the one column that orders each group's rows, as in dataset.position=step",
    2: "the two columns that place the rows on a grid, as in 'dataset.position=[row,column]'",
}


@dataclass(frozen=True)
class Layout:
    """Where some rows are. Only the rows of one group are each other's context."""

    groups: np.ndarray
    positions: np.ndarray  # a column for each axis

    @classmethod
    def of(cls, inputs: Inputs) -> Self:
        assert inputs.positions is not None
        return cls(np.zeros(len(inputs), int) if inputs.groups is None else inputs.groups, inputs.positions)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.groups[rows], self.positions[rows])

    @cached_property
    def order(self) -> np.ndarray:
        """The rows, group by group, and in each group by position."""
        return np.lexsort([*self.positions.T[::-1], self.groups])

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each group begins in `order`."""
        return np.flatnonzero(np.diff(self.groups[self.order], prepend=-1))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.groups))

    def of_length(self, length: int) -> np.ndarray:
        """A line for each group that has so many rows, with its rows in their order."""
        return self.order[self.starts[self.lengths == length, None] + np.arange(length)]


class Known(NamedTuple):
    """What a training part tells."""

    layout: Layout  # of all the data
    labels: np.ndarray  # GAP in every row that is not a training row
    weights: np.ndarray
    priors: np.ndarray


class Context:
    @property
    def key(self) -> str:
        """All that decides its posteriors, besides the data."""
        raise NotImplementedError

    @property
    def note(self) -> str:
        """A sentence for the user."""
        raise NotImplementedError

    @property
    def file_digest(self) -> str:
        """Of any file that it has read."""
        return ""

    def fitted(self, known: Known) -> Self:
        return self

    def posteriors(self, own: np.ndarray, priors: np.ndarray, layout: Layout) -> np.ndarray:
        """`own` are the posteriors of each row alone, under the training part's `priors`."""
        raise NotImplementedError


def likelihoods(posteriors: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Up to a factor for each row. A row says nothing about a class that the training part lacks."""
    return np.divide(posteriors, priors, np.ones_like(posteriors), where=priors > 0)


def check_positions(method: str, dataset: Dataset, axes: int) -> None:
    positions = dataset.inputs.positions
    if positions is None or positions.shape[1] != axes:
        raise UsageError(f"context={method} needs dataset.position to name {_POSITIONS[axes]}.")
