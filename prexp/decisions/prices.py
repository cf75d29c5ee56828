"""What the columns cost, and all that a learner must know to choose among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from prexp.core.errors import listing
from prexp.core.prediction import Prediction


@dataclass(frozen=True)
class Prices:
    """A learner that does not choose among the inputs buys them all."""

    # Of the columns that are not free. Dropped ones are here too, so that jobs which drop them are rivals.
    by_name: Mapping[str, float]
    inputs: tuple[str, ...]

    @property
    def of_inputs(self) -> np.ndarray:
        return np.array([self.by_name.get(name, 0.0) for name in self.inputs])

    def spending(self, prediction: Prediction) -> np.ndarray:
        """On each row, or on all the rows of each group that gets one decision."""
        if prediction.bought is None:
            rows = np.ones(len(prediction.rows)) if prediction.rows_pooled is None else prediction.rows_pooled
            return rows * self.of_inputs.sum()
        times = prediction.bought > 0 if prediction.times_bought is None else prediction.times_bought
        return (times * self.of_inputs).sum(axis=1)

    def purchases(self, bought: np.ndarray) -> list[str]:
        """For each row, the names of the columns that it paid for, in the order in which it did."""
        orders, places = np.unique(bought * (self.of_inputs > 0), axis=0, return_inverse=True)
        texts = [
            "; ".join(self.inputs[column] for column in np.argsort(turns, kind="stable") if turns[column])
            for turns in orders
        ]
        return [texts[place] for place in places.ravel()]

    def in_words(self) -> str:
        if not self.by_name:
            return "every column is free"
        if len(prices := set(self.by_name.values())) == 1 and len(self.by_name) > 3:
            priced = f"{len(self.by_name):,} columns cost {prices.pop():g} each"
        else:
            each = (f"{name} {price:g}" for name, price in self.by_name.items())
            priced = f"the columns cost: {listing(each, 16)}"
        free = [name for name in self.inputs if name not in self.by_name]
        return f"{priced}; free: {listing(free, 6)}" if free else priced


@dataclass(frozen=True)
class RowCharge:
    """An entry of the charges that each row has for itself, in a free input."""

    truth: int
    decision: int
    input: int


@dataclass(frozen=True)
class Stakes:
    """A job's costs, for a learner that acts on them."""

    prices: np.ndarray  # of each input
    charges: np.ndarray  # a row for each true class, and a column for each decision; 0 for a RowCharge
    reject: float | None = None
    balanced: bool = False
    priors: np.ndarray | None = None  # None: those of the training part
    of_rows: tuple[RowCharge, ...] = ()

    def of_classes(self, present: Sequence[int]) -> "Stakes":
        """For a training part that has only these."""
        priors = None if self.priors is None else self.priors[present]
        of_rows = [
            replace(one, truth=present.index(one.truth)) for one in self.of_rows if one.truth in present
        ]
        return replace(self, charges=self.charges[present], priors=priors, of_rows=tuple(of_rows))

    def priors_given(self, shares: np.ndarray) -> np.ndarray:
        """`shares` are those of the training rows."""
        return shares if self.priors is None or not self.priors.any() else self.priors / self.priors.sum()

    def class_weights(self, priors: np.ndarray) -> np.ndarray:
        """What each true class's charges are multiplied by."""
        return balancing_weights(priors) if self.balanced else np.ones_like(priors)


def balancing_weights(shares: np.ndarray) -> np.ndarray:
    """Scaled so that balanced costs come to 1 minus the balanced accuracy."""
    present = shares > 0
    return np.divide(1, shares * present.sum(axis=-1, keepdims=True), np.zeros_like(shares), where=present)
