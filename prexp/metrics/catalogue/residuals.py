"""How far predicted values are from the true ones."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from prexp.core.prediction import Prediction
from prexp.metrics.assessment import Assessment
from prexp.metrics.influence import Influence
from prexp.metrics.measure import (
    UNDEFINED,
    Measure,
    Measures,
    pooled_and_folds,
    pooled_and_split_means,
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


def residual_measures(
    truth: np.ndarray, prediction: Prediction, weights: np.ndarray | None = None
) -> Measures:
    def means(values: np.ndarray) -> np.ndarray:
        return pooled_and_split_means(values, prediction, weights)

    residuals = truth - prediction.scores[:, 0]
    squares = means(residuals**2)
    # Measured from one of its own values, a constant truth has no variance, not even by rounding.
    shifted = truth - truth[np.cumsum(prediction.sizes) - prediction.sizes][prediction.splits]
    variances = means((shifted - means(shifted)[1:][prediction.splits]) ** 2)
    shifted = truth - truth[0]
    variances[0] = means((shifted - means(shifted)[0]) ** 2)[0]
    return {
        "rmse": pooled_and_folds(np.sqrt(squares)),
        "mse": pooled_and_folds(squares),
        "mae": pooled_and_folds(means(np.abs(residuals))),
        "r2": pooled_and_folds(1 - ratio(squares, variances)),
    }


def _residuals(assessment: Assessment) -> Measures:
    return residual_measures(assessment.truth, assessment.prediction, assessment.weights)


def _influence(name: str, assessment: Assessment) -> Influence:
    shares, errors = assessment.shares, np.abs(assessment.values - assessment.truth)
    losses = errors if name == "mae" else errors**2
    mean = shares @ losses
    slopes = losses - mean
    if name == "rmse" and mean > 0:
        slopes /= 2 * np.sqrt(mean)
    if name == "r2":
        spreads = (assessment.truth - shares @ assessment.truth) ** 2
        variance = shares @ spreads
        slopes = (spreads * mean / variance - losses) / variance
    return Influence.seen(shares * slopes)


def _of_a_constant(assessment: Assessment) -> Measures:
    """Each training part's mean; for the absolute error, its median."""
    prediction = assessment.prediction

    def measures(constants: np.ndarray) -> Measures:
        guessed = replace(prediction, scores=constants[prediction.splits])
        return residual_measures(assessment.truth, guessed, assessment.weights)

    medians = np.array([[facts["median"]] for facts in prediction.facts])
    return measures(prediction.baselines) | {"mae": measures(medians)["mae"]}


def _train_rmse(assessment: Assessment) -> Measure:
    training, dataset = assessment.prediction.training, assessment.dataset
    if training is None:
        return UNDEFINED
    return residual_measures(dataset.targets[training.rows], training, assessment.weights_of(training))[
        "rmse"
    ]


def _error(name: str, sets: tuple[str, ...], power: int) -> Metric:
    return Metric(
        name,
        one_of(_residuals, name),
        {REGRESSION: sets},
        bounds=NOT_NEGATIVE,
        row_loss=lambda assessment: np.abs(assessment.values - assessment.truth) ** power,
        influence=partial(_influence, name),
        baseline=lambda assessment: assessment.once(_of_a_constant)[name].value,
        relative="r2" if name in ("rmse", "mse") else None,
    )


METRICS = [
    _error("rmse", MINIMAL, power=2),
    _error("mae", STANDARD, power=1),
    replace(_error("r2", STANDARD, power=2), greater_is_better=True, bounds=(-math.inf, 1)),
    _error("mse", FULL + GENERALISATION, power=2),
    Metric(
        "train_rmse", _train_rmse, {REGRESSION: GENERALISATION}, bounds=NOT_NEGATIVE, needs="training rows"
    ),
]
