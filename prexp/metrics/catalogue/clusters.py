"""How good clusters are. Each split numbers its clusters in its own way, so nothing is pooled."""

import math
from collections.abc import Callable

import numpy as np

from prexp.core.dataset import Dataset
from prexp.metrics.assessment import Assessment
from prexp.metrics.measure import (
    Measures,
    mean_of_folds,
)
from prexp.metrics.metric import (
    CLUSTERING,
    MINIMAL,
    STANDARD,
    UNBOUNDED,
    Metric,
    one_of,
)


def _agreement(assessment: Assessment) -> Measures:
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    def of_fold(score: Callable[[np.ndarray, np.ndarray], float], rows: slice) -> float:
        truth, clusters = assessment.truth[rows], assessment.values[rows].astype(int)
        known = truth >= 0
        return score(truth[known], clusters[known]) if known.sum() > 1 else math.nan

    scores = {"adjusted_rand": adjusted_rand_score, "nmi": normalized_mutual_info_score}
    return {
        name: mean_of_folds([of_fold(score, rows) for rows in assessment.prediction.slices])
        for name, score in scores.items()
    }


def _shape(assessment: Assessment) -> Measures:
    each_split = assessment.prediction.facts
    return {
        name: mean_of_folds([facts.get(name, math.nan) for facts in each_split])
        for name in ("silhouette", "bic")
    }


def _has_classes(dataset: Dataset) -> bool:
    return bool(dataset.classes)


METRICS = [
    Metric(
        "adjusted_rand",
        one_of(_agreement, "adjusted_rand"),
        {CLUSTERING: STANDARD},
        greater_is_better=True,
        bounds=(-0.5, 1),
        baseline=lambda _: 0.0,
        suits=_has_classes,
    ),
    Metric(
        "nmi",
        one_of(_agreement, "nmi"),
        {CLUSTERING: STANDARD},
        greater_is_better=True,
        baseline=lambda _: 0.0,
        suits=_has_classes,
    ),
    Metric(
        "silhouette",
        one_of(_shape, "silhouette"),
        {CLUSTERING: MINIMAL},
        greater_is_better=True,
        bounds=(-1, 1),
    ),
    Metric("bic", one_of(_shape, "bic"), {CLUSTERING: STANDARD}, bounds=UNBOUNDED),
]
