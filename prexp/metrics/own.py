"""A user's function as a metric."""

import inspect
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Dataset
from prexp.core.errors import UsageError, listing
from prexp.metrics.assessment import Assessment
from prexp.metrics.measure import Measure
from prexp.metrics.metric import UNBOUNDED, Metric

_WEIGHTS = ("sample_weight", "weights")


def _weights(assessment: Assessment) -> np.ndarray:
    return np.ones(len(assessment.truth)) if assessment.weights is None else assessment.weights


# What a function can ask for, by a parameter of that name that has no default.
_OFFERED: dict[str, Callable[[Assessment], np.ndarray | None]] = {
    "groups": lambda assessment: assessment.groups,
    "weights": _weights,
    "sample_weight": _weights,
    "scores": lambda assessment: assessment.truth_and_scores()[1],
}


def own_metric(
    name: str, config: schema.CustomMetric, function: Callable[..., float], dataset: Dataset
) -> Metric:
    asked = _asked_for(function)
    if unknown := [parameter for parameter in asked if parameter not in _OFFERED]:
        raise UsageError(
            f"metric.custom.{name} needs a value for {listing(unknown)}. Give it one beside its _target_; "
            f"prexp itself offers {listing(_OFFERED)}."
        )
    if "groups" in asked and dataset.groups is None:
        raise UsageError(
            f"metric.custom.{name} asks for the rows' groups. Name their column in dataset.group."
        )
    if dataset.weights is not None and not any(parameter in asked for parameter in _WEIGHTS):
        # An optional `weights` means something else, as in scikit-learn's kappa.
        if "sample_weight" not in _parameters(function):
            raise UsageError(
                f"metric.custom.{name} would ignore dataset.weight. "
                "Give its function a parameter `sample_weight`, which gets each row's weight."
            )
        asked.append("sample_weight")
    return Metric(
        name,
        partial(_measure, function, config.input, asked),
        tasks={},
        greater_is_better=config.greater_is_better,
        bounds=config.bounds or UNBOUNDED,
    )


def _parameters(function: Callable[..., float]) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(function).parameters)
    except ValueError:  # compiled code need not tell
        return {}


def _asked_for(function: Callable[..., float]) -> list[str]:
    """Its parameters past the first two that have no value."""
    parameters = list(_parameters(function).values())[2:]
    return [
        parameter.name
        for parameter in parameters
        if parameter.default is parameter.empty
        and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]


def _measure(function: Callable[..., float], given: str, asked: list[str], assessment: Assessment) -> Measure:
    truth, answers = assessment.truth_and_scores() if given == "scores" else assessment.truth_and_decisions()
    extras = {name: np.asarray(_OFFERED[name](assessment)) for name in asked}

    def of_rows(rows: slice) -> float:
        # Copies, since other metrics and jobs go on using these arrays.
        keywords = {name: values[rows].copy() for name, values in extras.items()}
        return float(function(truth[rows].copy(), answers[rows].copy(), **keywords))

    def of_fold(rows: slice) -> float:
        try:
            return of_rows(rows)
        except (ValueError, ZeroDivisionError):  # as where a small fold lacks a class
            return math.nan

    pooled = of_rows(slice(None))
    if assessment.prediction.sizes.min() == 1:
        return Measure(pooled)
    return Measure(pooled, np.array([of_fold(rows) for rows in assessment.prediction.slices]))
