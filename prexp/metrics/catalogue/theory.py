"""Why the test error is what it is: bias and variance, and Vapnik's bound."""

import math

import numpy as np

from prexp.metrics.assessment import Assessment, ClassAssessment
from prexp.metrics.measure import (
    UNDEFINED,
    Measure,
    Measures,
    mean_of_rows,
)
from prexp.metrics.metric import (
    CLASSIFICATION,
    GENERALISATION,
    NOT_NEGATIVE,
    REGRESSION,
    Metric,
    one_of,
)

VAPNIK_RISK = 0.05


def _is_retested(rows: np.ndarray) -> bool:
    return len(np.unique(rows)) < len(rows)


def squared_decomposition(
    rows: np.ndarray, truth: np.ndarray, values: np.ndarray, weights: np.ndarray | None = None
) -> Measures:
    """Over the predictions that models fitted on different rows made for one row. Noise counts as bias."""
    if not _is_retested(rows):
        return {}
    average = np.bincount(rows, values)[rows] / np.bincount(rows)[rows]
    return {
        "squared_bias": Measure(float(np.average((average - truth) ** 2, weights=weights))),
        "variance": Measure(float(np.average((values - average) ** 2, weights=weights))),
    }


def zero_one_decomposition(
    rows: np.ndarray, truth: np.ndarray, decisions: np.ndarray, weights: np.ndarray | None = None
) -> Measures:
    """Domingos's: error = bias + net variance, where variance lowers the error of a biased row."""
    if not _is_retested(rows):
        return {}
    votes = np.zeros((rows.max() + 1, decisions.max() + 1), np.int32)
    np.add.at(votes, (rows, decisions), 1)
    main = votes.argmax(axis=1)[rows]
    biased, varies = main != truth, decisions != main
    net = (varies & ~biased).astype(int) - (biased & (decisions == truth))
    return {
        "bias": Measure(float(np.average(biased, weights=weights))),
        "variance": Measure(float(np.average(varies, weights=weights))),
        "net_variance": Measure(float(np.average(net, weights=weights))),
    }


def vapnik_bound(training_error: float, rows: float, vc_dimension: int) -> float:
    """Holds with probability 1 - VAPNIK_RISK. It says nothing with fewer rows than the VC dimension."""
    if rows < vc_dimension:
        return math.nan
    capacity = vc_dimension * (math.log(2 * rows / vc_dimension) + 1)
    return training_error + math.sqrt((capacity - math.log(VAPNIK_RISK / 4)) / rows)


def _train_error(assessment: ClassAssessment) -> Measure:
    training = assessment.prediction.training
    if training is None:
        return UNDEFINED
    wrong = assessment.rule.decide(training).forced != assessment.dataset.targets[training.rows]
    return mean_of_rows(wrong, training, assessment.weights_of(training))


def _observations(rows: np.ndarray, weights: np.ndarray | None) -> float:
    """A row that a bootstrap has drawn twice is still one. Rows of unequal weight are worth fewer."""
    distinct = np.unique(rows)
    if weights is None:
        return len(distinct)
    return float(weights[distinct].sum() ** 2 / (weights[distinct] ** 2).sum())


def _bound(assessment: ClassAssessment) -> Measure:
    training = assessment.prediction.training
    if training is None:
        return UNDEFINED
    dimension = assessment.vc_dimension or max(facts.get("vc_dimension", 0) for facts in training.facts)
    if not dimension:
        return UNDEFINED
    rows = min(_observations(training.rows[split], assessment.dataset.weights) for split in training.slices)
    return Measure(vapnik_bound(assessment.once(_train_error).value, rows, dimension))


def _of_errors(assessment: ClassAssessment) -> Measures:
    return zero_one_decomposition(
        assessment.prediction.rows, assessment.truth, assessment.decisions.forced, assessment.weights
    )


def _of_squares(assessment: Assessment) -> Measures:
    return squared_decomposition(
        assessment.prediction.rows, assessment.truth, assessment.values, assessment.weights
    )


_OF_CLASSES, _OF_VALUES = {CLASSIFICATION: GENERALISATION}, {REGRESSION: GENERALISATION}
METRICS = [
    Metric("train_error", _train_error, _OF_CLASSES, needs="training rows"),
    Metric("vapnik_bound", _bound, _OF_CLASSES, bounds=NOT_NEGATIVE, needs="training rows"),
    Metric("bias", one_of(_of_errors, "bias"), _OF_CLASSES),
    Metric("variance", one_of(_of_errors, "variance"), _OF_CLASSES),
    Metric("net_variance", one_of(_of_errors, "net_variance"), _OF_CLASSES, bounds=(-1, 1)),
    Metric("squared_bias", one_of(_of_squares, "squared_bias"), _OF_VALUES, bounds=NOT_NEGATIVE),
    Metric("variance", one_of(_of_squares, "variance"), _OF_VALUES, bounds=NOT_NEGATIVE),
]
