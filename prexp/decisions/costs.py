"""What each decision costs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prexp.core import schema
from prexp.core.errors import UsageError, listing
from prexp.core.labels import find_label
from prexp.core.prediction import REJECT, Prediction


@dataclass(frozen=True)
class Costs:
    matrix: np.ndarray  # truth in rows, in the order of the classes
    reject: float | None = None
    balanced: bool = False  # weigh each row of the matrix by the inverse of that class's share

    @property
    def zero_one(self) -> bool:
        return not self.balanced and np.array_equal(self.matrix, 1 - np.eye(len(self.matrix)))

    @property
    def are_plain(self) -> bool:
        """Every error costs 1, and nothing is rejected."""
        return self.zero_one and self.reject is None

    def misses(self, shares: np.ndarray) -> np.ndarray:
        """For each class, how much more its dearest mistake costs than getting it right."""
        return (self.matrix.max(axis=1) - np.diag(self.matrix)) * self.class_weights(shares)

    def best_constant(self, shares: np.ndarray) -> int:
        """The decision of least risk for someone who knows only the classes' shares."""
        risks = (shares * self.class_weights(shares)) @ self.matrix
        if self.reject is not None and self.reject < risks.min():
            return REJECT
        return int(np.argmax(np.isclose(risks, risks.min(), rtol=1e-9, atol=0)))

    def class_weights(self, shares: np.ndarray) -> np.ndarray:
        """Scaled so that balanced costs come to 1 minus the balanced accuracy."""
        if not self.balanced:
            return np.ones_like(shares)
        present = shares > 0
        return np.divide(
            1, shares * present.sum(axis=-1, keepdims=True), np.zeros_like(shares), where=present
        )

    def charged_matrix(self, truth: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """A column for each class and a last one, REJECT, which is NaN where rejecting has no price."""
        counts = np.bincount(truth, weights, len(self.matrix))
        shares = counts / counts.sum()
        rejects = np.full(len(self.matrix), np.nan if self.reject is None else self.reject)
        return np.insert(self.matrix * self.class_weights(shares)[:, None], len(rejects), rejects, axis=1)

    def charges(
        self, truth: np.ndarray, decisions: np.ndarray, prediction: Prediction, weights: np.ndarray | None
    ) -> np.ndarray:
        """What each row's decision costs. The rows' weights only say how common each class is."""
        return self.charged_matrix(truth, weights)[truth, decisions]

    def constant_charges(
        self, truth: np.ndarray, prediction: Prediction, weights: np.ndarray | None
    ) -> np.ndarray:
        """The same for someone who knows the classes' shares in the training parts, and no input."""
        decisions = np.full(len(truth), self.best_constant(prediction.training_shares))
        return self.charges(truth, decisions, prediction, weights)

    def in_words(self, classes: Sequence[str]) -> str:
        usual = 1 - np.eye(len(classes))
        unusual = self.matrix != usual
        if len(classes) == 2 and unusual.any():
            unusual |= usual == 1  # both errors are spelt out, so that a transposed matrix is seen
        parts = [
            f"deciding {classes[decision]} when the truth is {classes[truth]} "
            f"costs {self.matrix[truth, decision]:g}"
            for truth, decision in np.argwhere(unusual)
        ]
        parts = [listing(parts, 6)] if parts else []
        if not unusual[usual == 1].all():
            parts.append(f"{'any other' if parts else 'every'} error costs 1")
        if self.balanced:
            parts.append("each weighted by the inverse of the true class's share")
        if self.reject is not None:
            parts.append(f"rejecting costs {self.reject:g}")
        return "; ".join(parts)


def label_order(labels: Sequence[str], classes: Sequence[str], key: str) -> list[int]:
    """The class of each label, where the labels must name every class once."""
    order = [find_label(label, classes, key) for label in labels]
    if sorted(order) != list(range(len(classes))):
        raise UsageError(
            f"{key} must name each class once: {listing(classes, 40)}. It has: {listing(labels, 40)}."
        )
    return order


def make_costs(config: schema.Cost, classes: Sequence[str]) -> Costs:
    size = len(classes)
    matrix = 1 - np.eye(size)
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
        given = np.array(config.matrix)
        matrix[np.ix_(order, order)] = given if config.rows == "truth" else given.T
    # With gains among the costs, rejecting may be one too.
    if config.reject is not None and config.reject < min(matrix.min(), 0):
        raise UsageError(
            f"cost.reject={config.reject:g} is less than any decision costs, so every row would be rejected. "
            "Give a cost between those of a right and a wrong decision, such as 0.2."
        )
    return Costs(matrix, config.reject, config.method == "balanced")
