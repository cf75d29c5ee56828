"""The shares of decisions that are right, wrong and rejected."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from prexp.core.prediction import REJECT
from prexp.metrics.assessment import Assessment, ClassAssessment, DecisionAssessment, LabelAssessment
from prexp.metrics.influence import Influence
from prexp.metrics.measure import Measure
from prexp.metrics.metric import (
    CLASSIFICATION,
    CLUSTERING,
    MINIMAL,
    MULTI_LABEL,
    NOT_NEGATIVE,
    ON_REQUEST,
    REGRESSION,
    Metric,
)


def _missed(assessment: DecisionAssessment) -> np.ndarray:
    """Wrong or rejected, in any label."""
    return (assessment.final != assessment.truth).reshape(len(assessment.truth), -1).any(axis=1)


def _wrong(assessment: DecisionAssessment) -> np.ndarray:
    final = assessment.final
    return _share_of_labels((final != assessment.truth) & (final != REJECT))


def _rejected(assessment: DecisionAssessment) -> np.ndarray:
    return _share_of_labels(assessment.final == REJECT)


def _share_of_labels(marks: np.ndarray) -> np.ndarray:
    return marks.reshape(len(marks), -1).mean(axis=1)


def _right(assessment: DecisionAssessment) -> np.ndarray:
    return ~_missed(assessment)


def _share(name: str, marks: Callable[[DecisionAssessment], np.ndarray], *tasks: str) -> Metric:
    return Metric(
        name,
        lambda assessment: assessment.mean(marks(assessment)),
        dict.fromkeys(tasks, MINIMAL),
        influence=lambda assessment: Influence.of_mean(marks(assessment), assessment.shares),
    )


def _influence_on_rejects(assessment: DecisionAssessment) -> Influence:
    return Influence.of_mean(_rejected(assessment), assessment.shares, most=float(assessment.can_reject))


def _majority_accuracy(assessment: ClassAssessment) -> float:
    return assessment.mean(assessment.truth == assessment.prediction.training_shares.round(12).argmax()).value


def _majority_hamming_loss(assessment: LabelAssessment) -> float:
    wrong = assessment.truth != (assessment.prediction.training_shares > 0.5)
    return assessment.mean(_share_of_labels(wrong)).value


def _test_rows(assessment: Assessment) -> Measure:
    return Measure(len(assessment.truth), assessment.prediction.sizes.astype(float))


METRICS = [
    replace(
        _share("accuracy", _right, CLASSIFICATION),
        greater_is_better=True,
        row_loss=_missed,
        baseline=_majority_accuracy,
    ),
    replace(
        _share("error_rate", _wrong, CLASSIFICATION),
        row_loss=_wrong,
        baseline=lambda assessment: 1 - _majority_accuracy(assessment),
    ),
    replace(_share("hamming_loss", _wrong, MULTI_LABEL), row_loss=_wrong, baseline=_majority_hamming_loss),
    replace(_share("subset_accuracy", _right, MULTI_LABEL), greater_is_better=True, row_loss=_missed),
    replace(_share("reject_rate", _rejected, CLASSIFICATION, MULTI_LABEL), influence=_influence_on_rejects),
    Metric(
        "test_rows",
        _test_rows,
        dict.fromkeys([CLASSIFICATION, MULTI_LABEL, REGRESSION, CLUSTERING], ON_REQUEST),
        bounds=NOT_NEGATIVE,
    ),
]
