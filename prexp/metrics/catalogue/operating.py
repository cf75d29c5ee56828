"""The operating points that decision=target can promise, besides the rates of a class."""

import numpy as np

from prexp.core.prediction import REJECT
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.influence import Influence
from prexp.metrics.measure import UNDEFINED, Measure, ratio
from prexp.metrics.metric import CLASSIFICATION, ON_REQUEST, Metric


def _flagged(assessment: ClassAssessment) -> Measure:
    return UNDEFINED if assessment.positive is None else assessment.mean(_is_flagged(assessment))


def _is_flagged(assessment: ClassAssessment) -> np.ndarray:
    return assessment.final == assessment.positive


def _accepted_error(assessment: ClassAssessment) -> Measure:
    accepted = assessment.final != REJECT
    wrong = assessment.mean(accepted & (assessment.final != assessment.truth))
    answered = assessment.mean(accepted)
    folds = ratio(np.asarray(wrong.folds), np.asarray(answered.folds))
    return Measure(float(ratio(wrong.value, answered.value)), folds)


def _influence_on_accepted_error(assessment: ClassAssessment) -> Influence:
    shares = assessment.shares * (assessment.final != REJECT)
    return Influence.of_mean(assessment.final != assessment.truth, shares / shares.sum())


METRICS = [
    Metric(
        "flagged",
        _flagged,
        {CLASSIFICATION: ON_REQUEST},
        depends_on="positive class",
        influence=lambda assessment: Influence.of_mean(_is_flagged(assessment), assessment.shares),
    ),
    Metric(
        "accepted_error",
        _accepted_error,
        {CLASSIFICATION: ON_REQUEST},
        influence=_influence_on_accepted_error,
    ),
]
