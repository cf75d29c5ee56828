"""How good clusters are. Each split numbers its clusters in its own way, so nothing is pooled."""

import math

import numpy as np
from scipy.special import entr

from prexp.core.dataset import Dataset
from prexp.metrics.assessment import Assessment
from prexp.metrics.influence import shares_of
from prexp.metrics.measure import (
    Measures,
    mean_of_folds,
    ratio,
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

    def of_fold(rows: slice) -> tuple[float, float]:
        known = assessment.truth[rows] >= 0
        truth, clusters = assessment.truth[rows][known], assessment.values[rows][known].astype(int)
        if known.sum() < 2:
            return math.nan, math.nan
        if assessment.weights is not None:
            return _weighted_agreement(truth, clusters, assessment.weights[rows][known])
        return adjusted_rand_score(truth, clusters), normalized_mutual_info_score(truth, clusters)

    rand, nmi = np.array([of_fold(rows) for rows in assessment.prediction.slices]).T
    return {"adjusted_rand": mean_of_folds(rand), "nmi": mean_of_folds(nmi)}


def _weighted_agreement(truth: np.ndarray, clusters: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The adjusted Rand index, in which a pair of rows counts by the product of their weights, and NMI."""
    shares = shares_of(weights, len(truth))
    clusters = np.unique(clusters, return_inverse=True)[1]
    cells = np.unique(truth * (clusters.max() + 1) + clusters, return_inverse=True)[1]
    sizes = [np.bincount(codes, shares) for codes in (truth, clusters, cells)]
    with_itself = shares @ shares
    in_class, in_cluster, in_both = (size @ size - with_itself for size in sizes)
    by_chance = ratio(in_class * in_cluster, 1 - with_itself)
    of_class, of_cluster, of_both = (entr(size).sum() for size in sizes)
    rand = ratio(in_both - by_chance, (in_class + in_cluster) / 2 - by_chance)
    return float(rand), float(ratio(of_class + of_cluster - of_both, (of_class + of_cluster) / 2))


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
