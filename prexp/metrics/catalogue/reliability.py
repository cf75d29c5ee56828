"""Calibration's slope and intercept, from a logistic regression of the truth on the posterior's log odds."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.influence import Influence
from prexp.metrics.measure import UNDEFINED, Measure
from prexp.metrics.metric import CLASSIFICATION, STANDARD, UNBOUNDED, Metric

_LEAST_POSTERIOR = 1e-12
_MOST_STEPS = 60


class _Coefficient(NamedTuple):
    value: float
    influence: np.ndarray


def _last_coefficient(
    terms: np.ndarray, offset: np.ndarray | float, truth: np.ndarray, shares: np.ndarray
) -> _Coefficient | None:
    """By Newton's method. `terms` has a row for each coefficient."""

    def loss(coefficients: np.ndarray) -> float:
        logits = coefficients @ terms + offset
        return float(shares @ (np.logaddexp(0, logits) - truth * logits))

    coefficients = np.zeros(len(terms))
    least = loss(coefficients)
    for _ in range(_MOST_STEPS):
        fitted = expit(coefficients @ terms + offset)
        curvature = (terms * (shares * fitted * (1 - fitted))) @ terms.T
        pulls = np.linalg.pinv(curvature) @ (terms * (shares * (truth - fitted)))
        step = pulls.sum(axis=1)
        if np.abs(step).max() < 1e-7:
            return _Coefficient(float(coefficients[-1] + step[-1]), pulls[-1])
        while (reached := loss(coefficients + step)) > least + 1e-14:
            step /= 2
        coefficients, least = coefficients + step, reached
    return None


def _line(assessment: ClassAssessment) -> dict[str, _Coefficient | None]:
    if assessment.positive is None:
        return {}
    logs = np.log(np.maximum(assessment.decisions.scores, _LEAST_POSTERIOR))
    odds = logs[:, assessment.positive] - logs[:, 1 - assessment.positive]
    truth, shares = assessment.truth == assessment.positive, assessment.shares
    inside, outside = odds[truth & (shares > 0)], odds[~truth & (shares > 0)]
    if not len(inside) or not len(outside):
        return {}
    ones = np.ones(len(odds))
    line = {"calibration_intercept": _last_coefficient(ones[None], odds, truth, shares)}
    # Where a threshold parts the classes without error, the steeper the slope the better the fit.
    if inside.min() < outside.max() and outside.min() < inside.max():
        line["calibration_slope"] = _last_coefficient(np.array([ones, odds]), 0.0, truth, shares)
    return line


def _metric(name: str, ideal: float) -> Metric:
    def coefficient(assessment: ClassAssessment) -> _Coefficient | None:
        return assessment.memo.get(("line", assessment.scores_key), lambda: _line(assessment)).get(name)

    def measure(assessment: ClassAssessment) -> Measure:
        found = coefficient(assessment)
        return Measure(found.value) if found else UNDEFINED

    def influence(assessment: ClassAssessment) -> Influence:
        found = coefficient(assessment)
        return Influence.seen(found.influence if found else np.full(len(assessment.truth), np.nan))

    return Metric(
        name,
        measure,
        {CLASSIFICATION: STANDARD},
        bounds=UNBOUNDED,
        needs="posteriors",
        depends_on="positive class",
        influence=influence,
        suits=lambda dataset: len(dataset.classes) == 2,
        ideal=ideal,
    )


METRICS = [_metric("calibration_slope", ideal=1), _metric("calibration_intercept", ideal=0)]
