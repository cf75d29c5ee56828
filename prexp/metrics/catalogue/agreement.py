"""How far decisions agree with the truth beyond chance. A rejection is a decision that is never right."""

from functools import partial

import numpy as np

from prexp.core.prediction import REJECT
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.influence import Influence
from prexp.metrics.measure import Measures, pooled_and_folds, ratio
from prexp.metrics.metric import CLASSIFICATION, FULL, Metric, one_of


class _Table:
    """The margins of the confusion matrix as shares: pooled, and then for each split."""

    def __init__(self, assessment: ClassAssessment) -> None:
        tallies = assessment.tallies
        rows = tallies.support.sum(axis=1, keepdims=True)
        self.true = ratio(tallies.support, rows)
        rejected = rows - tallies.decided.sum(axis=1, keepdims=True)
        self.decided = ratio(np.hstack([tallies.decided, rejected]), rows)  # REJECT is the last column
        self.right = ratio(tallies.hits, rows).sum(axis=1)
        self.by_chance = (self.true * self.decided[:, :REJECT]).sum(axis=1)
        # Rounded, so that sums of weights leave a constant decision with no variance.
        self.true_variance = (1 - (self.true**2).sum(axis=1)).round(14)
        self.decided_variance = (1 - (self.decided**2).sum(axis=1)).round(14)
        self.scales = {
            "mcc": np.sqrt(self.true_variance * self.decided_variance),
            "kappa": 1 - self.by_chance,
        }


def _agreement(assessment: ClassAssessment) -> Measures:
    table = assessment.once(_Table)
    return {
        name: pooled_and_folds(ratio(table.right - table.by_chance, scale))
        for name, scale in table.scales.items()
    }


def _influence(name: str, assessment: ClassAssessment) -> Influence:
    table, value = assessment.once(_Table), assessment.once(_agreement)[name].value
    truth, final, shares = assessment.truth, assessment.final, assessment.shares
    true, decided, scale = np.append(table.true[0], 0), table.decided[0], table.scales[name][0]
    # Each is a slope in the row's weight, but for a constant.
    of_chance = true[final] + decided[truth]
    of_scale = -of_chance
    if name == "mcc":
        of_scale = -scale * (
            true[truth] / table.true_variance[0] + decided[final] / table.decided_variance[0]
        )
    slopes = ((truth == final) - of_chance - value * of_scale) / scale
    stakes = shares / scale
    return Influence(shares * (slopes - shares @ slopes), stakes * max(value, 0), stakes * (1 - value))


METRICS = [
    Metric(
        name,
        one_of(_agreement, name),
        {CLASSIFICATION: FULL},
        greater_is_better=True,
        bounds=(-1, 1),
        influence=partial(_influence, name),
        baseline=lambda _: 0.0,
    )
    for name in ("mcc", "kappa")
]
