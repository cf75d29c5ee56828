"""Metrics that come from counting decisions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prexp.core.prediction import REJECT, Prediction
from prexp.metrics.measure import Measure, Measures, defined_mean, pooled_and_folds, ratio

RATES = ("precision", "recall", "specificity", "false_positive_rate", "f1")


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

    def rates(self) -> dict[str, np.ndarray]:
        return {
            "precision": ratio(self.hits, self.decided),
            "recall": ratio(self.hits, self.support),
            "specificity": ratio(self.true_negatives, self.others),
            "false_positive_rate": ratio(self.decided - self.hits, self.others),
            "f1": ratio(2 * self.hits, self.decided + self.support),
        }

    def summed(self) -> "Tallies":
        return Tallies(*(counts.sum(axis=1) for counts in vars(self).values()))

    @classmethod
    def of_last_classes(cls, tallies: Sequence["Tallies"]) -> "Tallies":
        """A column for each of several two-class problems."""
        fields = zip(*(vars(one).values() for one in tallies), strict=True)
        return cls(*(np.column_stack([counts[:, -1] for counts in field]) for field in fields))


def tally(truth: np.ndarray, decisions: np.ndarray, prediction: Prediction) -> Tallies:
    splits, classes = len(prediction.sizes), prediction.scores.shape[1]

    def count(codes: np.ndarray, chosen: np.ndarray | slice) -> np.ndarray:
        cells = (prediction.splits * classes + codes)[chosen]
        counts = np.bincount(cells, minlength=splits * classes).reshape(splits, classes)
        return np.vstack([counts.sum(axis=0), counts])

    answered = decisions != REJECT
    hits, support = count(truth, decisions == truth), count(truth, slice(None))
    decided, answered_support = count(decisions, answered), count(truth, answered)
    answered_others = answered_support.sum(axis=1, keepdims=True) - answered_support
    others = support.sum(axis=1, keepdims=True) - support
    return Tallies(hits, decided, support, answered_others - (decided - hits), others)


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


def confusion_matrix(truth: np.ndarray, decisions: np.ndarray, classes: int) -> np.ndarray:
    """Truth in rows; the last column counts rejects."""
    cells = truth * (classes + 1) + np.where(decisions == REJECT, classes, decisions)
    return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)
