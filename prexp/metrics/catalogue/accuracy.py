"""The shares of decisions that are right, wrong and rejected."""

import numpy as np

from prexp.core.prediction import REJECT
from prexp.metrics.assessment import Assessment, ClassAssessment, DecisionAssessment, LabelAssessment
from prexp.metrics.measure import Measure, mean_of_rows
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
    return (assessment.decisions.final != assessment.truth).reshape(len(assessment.truth), -1).any(axis=1)


def _wrong(assessment: DecisionAssessment) -> np.ndarray:
    final = assessment.decisions.final
    return _share_of_labels((final != assessment.truth) & (final != REJECT))


def _rejected(assessment: DecisionAssessment) -> np.ndarray:
    return _share_of_labels(assessment.decisions.final == REJECT)


def _share_of_labels(marks: np.ndarray) -> np.ndarray:
    return marks.reshape(len(marks), -1).mean(axis=1)


def _accuracy(assessment: DecisionAssessment) -> Measure:
    return mean_of_rows(~_missed(assessment), assessment.prediction)


def _error_rate(assessment: DecisionAssessment) -> Measure:
    return mean_of_rows(_wrong(assessment), assessment.prediction)


def _reject_rate(assessment: DecisionAssessment) -> Measure:
    return mean_of_rows(_rejected(assessment), assessment.prediction)


def _majority_accuracy(assessment: ClassAssessment) -> float:
    return float(np.mean(assessment.truth == assessment.prediction.training_shares.round(12).argmax()))


def _majority_hamming_loss(assessment: LabelAssessment) -> float:
    return float(np.mean(assessment.truth != (assessment.prediction.training_shares > 0.5)))


def _test_rows(assessment: Assessment) -> Measure:
    return Measure(len(assessment.truth), assessment.prediction.sizes.astype(float))


METRICS = [
    Metric(
        "accuracy",
        _accuracy,
        {CLASSIFICATION: MINIMAL},
        greater_is_better=True,
        row_loss=_missed,
        baseline=_majority_accuracy,
    ),
    Metric(
        "error_rate",
        _error_rate,
        {CLASSIFICATION: MINIMAL},
        row_loss=_wrong,
        baseline=lambda assessment: 1 - _majority_accuracy(assessment),
    ),
    Metric(
        "hamming_loss", _error_rate, {MULTI_LABEL: MINIMAL}, row_loss=_wrong, baseline=_majority_hamming_loss
    ),
    Metric("subset_accuracy", _accuracy, {MULTI_LABEL: MINIMAL}, greater_is_better=True, row_loss=_missed),
    Metric("reject_rate", _reject_rate, {CLASSIFICATION: MINIMAL, MULTI_LABEL: MINIMAL}),
    Metric(
        "test_rows",
        _test_rows,
        dict.fromkeys([CLASSIFICATION, MULTI_LABEL, REGRESSION, CLUSTERING], ON_REQUEST),
        bounds=NOT_NEGATIVE,
    ),
]
