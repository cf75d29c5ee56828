"""How far predicted values are from the true ones."""

import math
from dataclasses import replace

import numpy as np

from prexp.core.prediction import Prediction
from prexp.metrics.assessment import Assessment
from prexp.metrics.measure import (
    UNDEFINED,
    Measure,
    Measures,
    pooled_and_folds,
    ratio,
)
from prexp.metrics.metric import (
    FULL,
    GENERALISATION,
    MINIMAL,
    NOT_NEGATIVE,
    REGRESSION,
    STANDARD,
    Metric,
    one_of,
)


def residual_measures(truth: np.ndarray, prediction: Prediction) -> Measures:
    def means(values: np.ndarray) -> np.ndarray:
        return np.append(values.mean(), prediction.split_means(values))

    residuals = truth - prediction.scores[:, 0]
    squares = means(residuals**2)
    # Measured from one of its own values, a constant truth has no variance, not even by rounding.
    shifted = truth - truth[np.cumsum(prediction.sizes) - prediction.sizes][prediction.splits]
    within_split = shifted - prediction.split_means(shifted)[prediction.splits]
    variances = np.append((truth - truth[0]).var(), prediction.split_means(within_split**2))
    return {
        "rmse": pooled_and_folds(np.sqrt(squares)),
        "mse": pooled_and_folds(squares),
        "mae": pooled_and_folds(means(np.abs(residuals))),
        "r2": pooled_and_folds(1 - ratio(squares, variances)),
    }


def _residuals(assessment: Assessment) -> Measures:
    return residual_measures(assessment.truth, assessment.prediction)


def _of_a_constant(assessment: Assessment) -> Measures:
    """Each training part's mean; for the absolute error, its median."""
    prediction = assessment.prediction
    medians = np.array([[facts["median"]] for facts in prediction.facts])
    by_mean = residual_measures(
        assessment.truth, replace(prediction, scores=prediction.baselines[prediction.splits])
    )
    by_median = residual_measures(assessment.truth, replace(prediction, scores=medians[prediction.splits]))
    return by_mean | {"mae": by_median["mae"]}


def _train_rmse(assessment: Assessment) -> Measure:
    training = assessment.prediction.training
    if training is None:
        return UNDEFINED
    return residual_measures(assessment.dataset.targets[training.rows], training)["rmse"]


def _error(name: str, sets: tuple[str, ...], power: int) -> Metric:
    return Metric(
        name,
        one_of(_residuals, name),
        {REGRESSION: sets},
        bounds=NOT_NEGATIVE,
        row_loss=lambda assessment: np.abs(assessment.values - assessment.truth) ** power,
        baseline=lambda assessment: assessment.once(_of_a_constant)[name].value,
    )


METRICS = [
    replace(_error("rmse", MINIMAL, power=2), loss_power=0.5),
    _error("mae", STANDARD, power=1),
    replace(_error("r2", STANDARD, power=2), greater_is_better=True, bounds=(-math.inf, 1)),
    _error("mse", FULL + GENERALISATION, power=2),
    Metric(
        "train_rmse", _train_rmse, {REGRESSION: GENERALISATION}, bounds=NOT_NEGATIVE, needs="training rows"
    ),
]
