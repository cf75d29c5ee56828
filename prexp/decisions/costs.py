"""What each decision costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from prexp.core import schema
from prexp.core.errors import UsageError, listing
from prexp.core.labels import find_label
from prexp.core.prediction import REJECT, Prediction
from prexp.decisions.prices import Prices, balancing_weights

# Risks closer than this, relative to the terms that they sum, are equal: rounding noise must not break a tie.
TIE = 1e-12
Amounts = Mapping[str, np.ndarray]  # each row's values of the columns that costs name
NO_AMOUNTS: Amounts = MappingProxyType({})


class Choice(NamedTuple):
    final: np.ndarray  # class codes, or REJECT
    forced: np.ndarray  # the best class
    risk: np.ndarray  # of that class


class ColumnCost(NamedTuple):
    """An entry of the matrix that each row has for itself."""

    truth: int
    decision: int
    column: str


@dataclass(frozen=True)
class Costs:
    matrix: np.ndarray  # truth in rows, in the order of the classes. It has a column's mean for a ColumnCost
    reject: float | None = None
    balanced: bool = False  # weigh each row of the matrix by the inverse of that class's share
    columns: tuple[ColumnCost, ...] = ()
    prices: Prices | None = None  # of the inputs

    @property
    def zero_one(self) -> bool:
        if self.balanced or self.columns:
            return False
        return np.array_equal(self.matrix, 1 - np.eye(len(self.matrix)))

    @property
    def are_plain(self) -> bool:
        """Every error costs 1, and nothing else has a price."""
        return not self.sway_decisions and self.prices is None

    @property
    def sway_decisions(self) -> bool:
        """Whether the least risk can be anything but the highest posterior."""
        return not self.zero_one or self.reject is not None

    def misses(self, shares: np.ndarray) -> np.ndarray:
        """For each class, how much more its dearest mistake costs than getting it right."""
        return (self.matrix.max(axis=1) - np.diag(self.matrix)) * self.class_weights(shares)

    def least_risk(self, posteriors: np.ndarray, weights: np.ndarray, amounts: Amounts) -> Choice:
        """`weights` are the classes'. Equal risks go to the first class, and are not rejected."""
        if self.zero_one:
            risks, noise = 1 - posteriors, np.broadcast_to(TIE, posteriors.shape)
        else:
            risks, noise = self._risks(posteriors * weights, amounts)
        rows, lowest = np.arange(len(risks)), risks.argmin(axis=1)
        least, least_noise = risks[rows, lowest], noise[rows, lowest]
        best = np.argmax(risks - noise <= (least + least_noise)[:, None], axis=1)
        price = np.inf if self.reject is None else self.reject
        return Choice(np.where(price < least - least_noise, REJECT, best), best, least)

    def _risks(self, posteriors: np.ndarray, amounts: Amounts) -> tuple[np.ndarray, np.ndarray]:
        """With each decision's own noise, or one prohibitive cost would make all the others tie."""
        fixed = self.matrix.copy()
        for entry in self.columns:
            fixed[entry.truth, entry.decision] = 0
        risks, noise = posteriors @ fixed, posteriors @ (TIE * np.abs(fixed))
        for entry in self.columns:
            term = posteriors[:, entry.truth] * amounts[entry.column]
            risks[:, entry.decision] += term
            noise[:, entry.decision] += TIE * np.abs(term)
        return risks, noise

    def class_weights(self, shares: np.ndarray) -> np.ndarray:
        return balancing_weights(shares) if self.balanced else np.ones_like(shares)

    def charges(
        self, truth: np.ndarray, decisions: np.ndarray, prediction: Prediction, weights: np.ndarray | None
    ) -> np.ndarray:
        """What each row's decision costs: NaN for a reject that has no price.

        The rows' weights only say how common each class is.
        """
        charges = self.matrix[truth, decisions]
        for entry in self.columns:
            applies = (truth == entry.truth) & (decisions == entry.decision)
            charges[applies] = prediction.amounts[entry.column][applies]
        counts = np.bincount(truth, weights, len(self.matrix))
        charges *= self.class_weights(counts / (counts.sum() or 1))[truth]
        charges[decisions == REJECT] = np.nan if self.reject is None else self.reject
        return charges

    def constant_charges(
        self, truth: np.ndarray, prediction: Prediction, weights: np.ndarray | None
    ) -> np.ndarray:
        """The same for someone who knows the classes' training shares and each row's costs, but no input."""
        shares = prediction.training_shares
        beliefs = np.tile(shares, (len(truth) if self.columns else 1, 1))
        decisions = self.least_risk(beliefs, self.class_weights(shares), prediction.amounts).final
        return self.charges(truth, np.broadcast_to(decisions, truth.shape), prediction, weights)

    def in_words(self, classes: Sequence[str]) -> str:
        usual = 1 - np.eye(len(classes))
        unusual = self.matrix != usual
        named = {(entry.truth, entry.decision): f"the row's {entry.column}" for entry in self.columns}
        for place in named:
            unusual[place] = True
        if len(classes) == 2 and unusual.any():
            unusual |= usual == 1  # both errors are spelt out, so that a transposed matrix is seen
        parts = [
            f"deciding {classes[decision]} when the truth is {classes[truth]} "
            f"costs {named.get((truth, decision)) or format(self.matrix[truth, decision], 'g')}"
            for truth, decision in np.argwhere(unusual)
        ]
        parts = [listing(parts, 6)] if parts else []
        if not unusual[usual == 1].all():
            parts.append(f"{'any other' if parts else 'every'} error costs 1")
        if self.balanced:
            parts.append("each weighted by the inverse of the true class's share")
        if self.reject is not None:
            parts.append(f"rejecting costs {self.reject:g}")
        if self.prices:
            parts.append(self.prices.in_words())
        return "; ".join(parts)


def label_order(labels: Sequence[str], classes: Sequence[str], key: str) -> list[int]:
    """The class of each label, where the labels must name every class once."""
    order = [find_label(label, classes, key) for label in labels]
    if sorted(order) != list(range(len(classes))):
        raise UsageError(
            f"{key} must name each class once: {listing(classes, 40)}. It has: {listing(labels, 40)}."
        )
    return order


def make_costs(
    config: schema.Cost, classes: Sequence[str], amounts: Amounts, prices: Prices | None = None
) -> Costs:
    size = len(classes)
    matrix, columns = 1 - np.eye(size), []
    order = label_order(config.labels, classes, "cost.labels") if config.labels else None
    if config.matrix is not None:
        if order is None:
            raise UsageError(
                "cost.matrix needs cost.labels, to say which row is which class. "
                f"For example: 'cost.labels=[{','.join(classes[:40])}]'"
            )
        widths = [len(row) for row in config.matrix]
        if widths != [size] * size:
            raise UsageError(
                f"cost.matrix must be {size} × {size}, a row and a column for each of cost.labels. "
                f"It has {len(widths)} rows, of {listing(widths)} numbers."
            )
        for (row, column), given in np.ndenumerate(np.array(config.matrix, object)):
            place = (order[row], order[column]) if config.rows == "truth" else (order[column], order[row])
            if isinstance(given, str):
                columns.append(ColumnCost(*place, given))
            matrix[place] = amounts[given].mean() if isinstance(given, str) else given
    # With gains among the costs, rejecting may be one too.
    if config.reject is not None and config.reject < min(matrix.min(), 0):
        raise UsageError(
            f"cost.reject={config.reject:g} is less than any decision costs, so every row would be rejected. "
            "Give a cost between those of a right and a wrong decision, such as 0.2."
        )
    return Costs(matrix, config.reject, config.method == "balanced", tuple(columns), prices)
