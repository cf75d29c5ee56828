"""The share of groups, such as words, in which every test row is decided rightly."""

import numpy as np

from prexp.core.dataset import Dataset
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.influence import Influence, shares_of
from prexp.metrics.measure import UNDEFINED, Measure, mean_of_rows
from prexp.metrics.metric import CLASSIFICATION, MINIMAL, Metric


def _groups(assessment: ClassAssessment) -> tuple[np.ndarray, np.ndarray]:
    """For each row: whether its group is wholly right; and that group's weight, if the row is its first."""
    groups = assessment.groups
    assert groups is not None
    keys = assessment.prediction.splits * (int(groups.max()) + 1) + groups
    _, firsts, places, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    weights = np.zeros(len(keys))
    weights[firsts] = np.bincount(places, assessment.weights) / sizes
    return (np.bincount(places, assessment.final != assessment.truth) == 0)[places], weights


def _group_accuracy(assessment: ClassAssessment) -> Measure:
    if assessment.groups is None:
        return UNDEFINED
    right, weights = assessment.once(_groups)
    return mean_of_rows(right, assessment.prediction, weights)


def _influence(assessment: ClassAssessment) -> Influence:
    if assessment.groups is None:
        return Influence.seen(np.full(len(assessment.truth), np.nan))
    right, weights = assessment.once(_groups)
    return Influence.of_mean(right, shares_of(weights, len(right)))


def _has_ordered_groups(dataset: Dataset) -> bool:
    positions = dataset.inputs.positions
    return dataset.groups is not None and positions is not None and positions.shape[1] == 1


METRICS = [
    Metric(
        "group_accuracy",
        _group_accuracy,
        {CLASSIFICATION: MINIMAL},
        greater_is_better=True,
        influence=_influence,
        suits=_has_ordered_groups,
    )
]
