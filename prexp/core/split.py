"""One division of the rows into training and test."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Split:
    seed: int  # derived from the split's identity; seeds whatever is fitted on it
    test: np.ndarray
    pool: np.ndarray  # the training rows, together with the test rows if `pool_holds_test`
    # Leave-one-out would need n² numbers to list its training rows, so they are made on demand.
    pool_holds_test: bool = False
    unlabelled: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def train(self) -> np.ndarray:
        if self.pool_holds_test:
            return np.delete(self.pool, np.searchsorted(self.pool, self.test))
        return self.pool

    @property
    def train_size(self) -> int:
        return len(self.pool) - self.pool_holds_test * len(self.test)
