"""Metrics that come from counting decisions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from prexp.core.prediction import REJECT, Prediction
from prexp.metrics.measure import Measure, Measures, defined_mean, pooled_and_folds, ratio

_FRACTIONS: dict[str, Callable[["Tallies"], tuple[np.ndarray, np.ndarray]]] = {
    "precision": lambda counts: (counts.hits, counts.decided),
    "recall": lambda counts: (counts.hits, counts.support),
    "specificity": lambda counts: (counts.true_negatives, counts.others),
    "false_positive_rate": lambda counts: (counts.decided - counts.hits, counts.others),
    "f1": lambda counts: (2 * counts.hits, counts.decided + counts.support),
}
RATES = tuple(_FRACTIONS)


@dataclass(frozen=True)
class Tallies:
    """Each class against the rest. Row 0 is pooled, the others are the splits; a column is a class.

    A rejected row is neither recalled nor a true negative.
    """

    hits: np.ndarray
    decided: np.ndarray
    support: np.ndarray
    true_negatives: np.ndarray
    others: np.ndarray

    def fraction(self, rate: str) -> tuple[np.ndarray, np.ndarray]:
        """The numerator and the denominator of one of RATES."""
        return _FRACTIONS[rate](self)

    def rates(self) -> dict[str, np.ndarray]:
        return {name: ratio(*self.fraction(name)) for name in RATES}

    def summed(self) -> "Tallies":
        return Tallies(*(counts.sum(axis=1) for counts in vars(self).values()))

    @classmethod
    def of_last_classes(cls, tallies: Sequence["Tallies"]) -> "Tallies":
        """A column for each of several two-class problems."""
        fields = zip(*(vars(one).values() for one in tallies), strict=True)
        return cls(*(np.column_stack([counts[:, -1] for counts in field]) for field in fields))


def tally(
    truth: np.ndarray, decisions: np.ndarray, prediction: Prediction, weights: np.ndarray | None = None
) -> Tallies:
    splits, classes = len(prediction.sizes), prediction.scores.shape[1]

    def count(codes: np.ndarray, chosen: np.ndarray | slice) -> np.ndarray:
        cells = (prediction.splits * classes + codes)[chosen]
        counted = None if weights is None else weights[chosen]
        counts = np.bincount(cells, counted, splits * classes).reshape(splits, classes)
        return np.vstack([counts.sum(axis=0), counts])

    answered = decisions != REJECT
    hits, support = count(truth, decisions == truth), count(truth, slice(None))
    decided, answered_support = count(decisions, answered), count(truth, answered)
    answered_others = answered_support.sum(axis=1, keepdims=True) - answered_support
    others = support.sum(axis=1, keepdims=True) - support
    # Sums of weights are rounded, and must not come out past their bounds.
    true_negatives = np.clip(answered_others - (decided - hits), 0, others)
    return Tallies(hits, decided, support, true_negatives, others)


def of_each_row(truth: np.ndarray, decisions: np.ndarray, factors: np.ndarray) -> Tallies:
    """What each row adds to the tallies, summed over the classes with a factor for each."""
    answered = decisions != REJECT
    support = factors[truth]
    decided = factors[decisions] * answered
    hits = support * (decisions == truth)
    others = factors.sum() - support
    return Tallies(hits, decided, support, (others - decided + hits) * answered, others)


def of_each_labelled_row(truth: np.ndarray, decisions: np.ndarray, factors: np.ndarray) -> Tallies:
    """The same where the truth and the decisions have a column for each label."""
    present, decided = truth == 1, decisions == 1
    marks = (present & decided, decided, present, ~present & (decisions == 0), ~present)
    return Tallies(*(mark @ factors for mark in marks))


def averaged_rates(tallies: Tallies, classes: Sequence[str], positive: int | None) -> Measures:
    """Each rate as the positive class's or the macro mean, as the three means, and for each class."""
    measures = {}
    micro = tallies.summed().rates()
    for name, values in tallies.rates().items():
        macro = defined_mean(values)
        measures[name] = pooled_and_folds(macro if positive is None else values[:, positive])
        measures[f"{name}_macro"] = pooled_and_folds(macro)
        measures[f"{name}_micro"] = pooled_and_folds(micro[name])
        measures[f"{name}_weighted"] = pooled_and_folds(defined_mean(values, tallies.support))
        measures |= {f"class/{label}/{name}": Measure(float(values[0, i])) for i, label in enumerate(classes)}
    return measures


def confusion_matrix(
    truth: np.ndarray, decisions: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Truth in rows; the last column counts rejects."""
    cells = truth * (classes + 1) + np.where(decisions == REJECT, classes, decisions)
    return np.bincount(cells, weights, classes * (classes + 1)).reshape(classes, classes + 1)
