"""How far decisions agree with the truth beyond chance. A rejection is a decision that is never right."""

import numpy as np

from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.measure import Measures, pooled_and_folds, ratio
from prexp.metrics.metric import CLASSIFICATION, FULL, Metric, one_of


def _agreement(assessment: ClassAssessment) -> Measures:
    tallies = assessment.tallies
    rows = tallies.support.sum(axis=1)
    true_shares, decided_shares = tallies.support / rows[:, None], tallies.decided / rows[:, None]
    rejected_share = (rows - tallies.decided.sum(axis=1)) / rows
    by_chance = (true_shares * decided_shares).sum(axis=1)
    beyond_chance = tallies.hits.sum(axis=1) / rows - by_chance
    true_variance = 1 - (true_shares**2).sum(axis=1)
    decided_variance = 1 - (decided_shares**2).sum(axis=1) - rejected_share**2
    return {
        "mcc": pooled_and_folds(ratio(beyond_chance, np.sqrt(true_variance * decided_variance))),
        "kappa": pooled_and_folds(ratio(beyond_chance, 1 - by_chance)),
    }


METRICS = [
    Metric(
        name,
        one_of(_agreement, name),
        {CLASSIFICATION: FULL},
        greater_is_better=True,
        bounds=(-1, 1),
        baseline=lambda _: 0.0,
    )
    for name in ("mcc", "kappa")
]
