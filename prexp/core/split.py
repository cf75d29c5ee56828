"""One division of the rows into training and test."""

from dataclasses import dataclass, field

import numpy as np


class Scope:
    """The rows that a split may learn from, with a label or without. This one admits all."""

    def admits(self, rows: np.ndarray) -> np.ndarray:
        """For each of these rows of the data, whether it is inside."""
        return np.ones(len(rows), bool)

    @property
    def times(self) -> np.ndarray | None:
        """Of all the data's rows, if the split goes by time."""
        return None


ANY_ROW = Scope()


@dataclass(frozen=True)
class Split:
    seed: int  # derived from the split's identity; seeds whatever is fitted on it
    test: np.ndarray
    pool: np.ndarray  # the training rows, together with the test rows if `pool_holds_test`
    # Leave-one-out would need n² numbers to list its training rows, so they are made on demand.
    pool_holds_test: bool = False
    unlabelled: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    name: str = ""  # of the site or the period that it tests
    scope: Scope = ANY_ROW

    @property
    def train(self) -> np.ndarray:
        if self.pool_holds_test:
            return np.delete(self.pool, np.searchsorted(self.pool, self.test))
        return self.pool

    @property
    def train_size(self) -> int:
        return len(self.pool) - self.pool_holds_test * len(self.test)
