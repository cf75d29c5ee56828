"""A cluster for each row. A target, if there is one, only judges the clusters."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Dataset
from prexp.core.prediction import Prediction
from prexp.features.encoder import Encoder
from prexp.learners.heads import ClusterHead
from prexp.metrics.measure import Measures, mean_of_folds
from prexp.reports.displays import Chart, Counts, Display, Series
from prexp.tasks.base import Assessment, Columns, Judge, Task, labelled, sample_of

_AGREEMENT = ("adjusted_rand", "nmi")
_SHAPE = ("silhouette", "bic")


class ClusterAssessment(Assessment):
    """Each split numbers its clusters in its own way, so nothing is pooled."""

    families: ClassVar = {"agreement": _AGREEMENT, "shape": _SHAPE}

    @property
    def clusters(self) -> np.ndarray:
        return self.prediction.scores[:, 0].astype(int)

    @cached_property
    def agreement(self) -> Measures:
        from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

        def each(score: Any) -> list[float]:
            pairs = ((self.truth[rows], self.clusters[rows]) for rows in self.prediction.slices)
            return [
                score(truth[truth >= 0], found[truth >= 0]) if np.count_nonzero(truth >= 0) > 1 else np.nan
                for truth, found in pairs
            ]

        return {
            "adjusted_rand": mean_of_folds(each(adjusted_rand_score)),
            "nmi": mean_of_folds(each(normalized_mutual_info_score)),
        }

    @cached_property
    def shape(self) -> Measures:
        return {
            name: mean_of_folds([facts.get(name, np.nan) for facts in self.prediction.facts])
            for name in _SHAPE
        }

    def truth_column(self) -> Any:
        return labelled(self.truth, self.dataset.classes)

    def trivial(self) -> dict[str, float]:
        return dict.fromkeys(_AGREEMENT, 0.0)

    def displays(self) -> dict[str, Display]:
        first = self.prediction.slices[0]
        found, clusters = np.unique(self.clusters[first], return_inverse=True)
        sample = sample_of(len(clusters))
        x, y = self._plane(self.prediction.rows[first][sample]).T
        members = [clusters[sample] == place for place in range(len(found))]
        series = [
            Series(f"cluster {name}", x[rows], y[rows], "points")
            for name, rows in zip(found, members, strict=True)
        ]
        displays: dict[str, Display] = {
            "clusters.png": Chart(
                "Clusters", "First principal axis", "Second principal axis", series, shows_rows=True
            )
        }
        if classes := self.dataset.classes:
            truth, counts = self.truth[first], np.zeros((len(classes), len(found)), int)
            np.add.at(counts, (truth[truth >= 0], clusters[truth >= 0]), 1)
            matrix = Counts(
                "Classes and clusters", "Truth", "Cluster", classes, tuple(map(str, found)), counts
            )
            displays |= {"confusion_matrix.png": matrix, "confusion_matrix.csv": matrix.table()}
        return displays

    def _plane(self, rows: np.ndarray) -> np.ndarray:
        from sklearn.decomposition import PCA

        inputs = self.dataset.inputs.take(rows)
        features = Encoder(schema.Encoding(), inputs).transform(inputs)
        axes = min(2, min(features.shape) - hasattr(features, "indptr"))
        with np.errstate(invalid="ignore", divide="ignore"):
            plane = PCA(axes, random_state=0).fit_transform(features) if axes else np.zeros((len(rows), 0))
        return np.pad(plane, ((0, 0), (0, 2 - axes)))


class Clustering(Task):
    name = "clustering"
    target_kind = "reference"
    head = ClusterHead
    assessment = ClusterAssessment
    supervised = False
    presets: ClassVar = {"minimal": ("silhouette",), "standard": _AGREEMENT + _SHAPE, "full": ()}

    def baseline(self, dataset: Dataset, targets: Any) -> np.ndarray:
        return np.zeros(1)

    def usual_metrics(self, dataset: Dataset) -> tuple[str, ...]:
        return self.presets["standard"] if dataset.classes else _SHAPE

    def answers(self, judge: Judge, prediction: Prediction, classes: Sequence[str]) -> Columns:
        return {
            "decision": prediction.scores[:, 0].astype(int),
            "rejected": np.zeros(len(prediction.rows), bool),
        }
