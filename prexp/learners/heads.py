"""An estimator fitted for a task. A head gives scores of one shape, whatever its estimator is like."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from prexp.core.errors import JobError
from prexp.core.labels import find_label
from prexp.core.matrices import as_accepted_by
from prexp.core.prediction import ScoreKind
from prexp.learners.capabilities import covering, outputs_each, own_threads, score_kind
from prexp.learners.estimator import Variant
from prexp.learners.neighbours import KNN, KNNRegressor

LABEL_STATES = ("0", "1")
_SILHOUETTE_ROWS = 5000


class Head:
    """As it stands, the head of a regressor."""

    def __init__(self, estimator: Any, variants: Sequence[Variant], classes: Sequence[str]) -> None:
        self.estimator, self.variants, self.classes = covering(estimator, variants), variants, classes

    @staticmethod
    def kind(estimator: Any) -> ScoreKind:
        return "value"

    def fit(self, X: Any, targets: Any) -> None:
        with own_threads(self.estimator, len(targets)):
            self.estimator.fit(as_accepted_by(self.estimator, X), targets)

    def scores_each(self, X: Any) -> list[np.ndarray]:
        with own_threads(self.estimator, X.shape[0]):
            outputs = outputs_each(self.estimator, as_accepted_by(self.estimator, X), self.variants)
        return [self.shaped(output) for output in outputs]

    def shaped(self, output: np.ndarray) -> np.ndarray:
        scores = np.asarray(output, float).reshape(len(output), -1)
        if not np.isfinite(scores).all():
            raise JobError(f"{type(self.estimator).__name__} gave scores that are not finite numbers.")
        return scores

    def facts(self, X: Any, scores: np.ndarray) -> dict[str, Any]:
        """What can be known only with the features or the fitted estimator at hand."""
        return {"columns": X.shape[-1]}


class ClassHead(Head):
    """A column for every class of the data, also those that the training part lacks."""

    kind = staticmethod(score_kind)

    def fit(self, X: Any, targets: Any) -> None:
        """A target below 0 marks an unlabelled row, for a semi-supervised estimator."""
        self.present = np.unique(targets[targets >= 0])
        if len(self.present) == 1:
            return
        if isinstance(weights := getattr(self.estimator, "class_weight", None), dict):
            by_code = {find_label(str(name), self.classes, "class_weight"): weights[name] for name in weights}
            self.estimator.set_params(
                class_weight={place: by_code.get(code, 1) for place, code in enumerate(self.present)}
            )
        super().fit(X, np.where(targets < 0, -1, np.searchsorted(self.present, targets)))

    def scores_each(self, X: Any) -> list[np.ndarray]:
        if len(self.present) > 1:
            return super().scores_each(X)
        return [np.eye(len(self.classes))[np.repeat(self.present, X.shape[0])]] * len(self.variants)

    def shaped(self, output: np.ndarray) -> np.ndarray:
        scores, kind = super().shaped(output), score_kind(self.estimator)
        if kind == "hard":
            scores = np.eye(len(self.present))[scores[:, 0].astype(int)]
        elif scores.shape[1] == 1:
            scores = np.hstack([-scores, scores]) / 2
        if (
            scores.shape[1] != len(self.present)
            or getattr(self.estimator, "decision_function_shape", "") == "ovo"
        ):
            raise JobError(f"{type(self.estimator).__name__} must give one score for each class.")
        if len(self.present) == len(self.classes):
            return scores
        whole = np.zeros((len(scores), len(self.classes)))
        if kind == "discriminant":
            whole += scores.min(axis=1, keepdims=True) - 1
        whole[:, self.present] = scores
        return whole


class LabelsHead(Head):
    """A classifier for each label. A score is the posterior of the label, or the margin in its favour."""

    kind = staticmethod(score_kind)

    def fit(self, X: Any, targets: Any) -> None:
        self.heads: list[ClassHead] = []
        if type(self.estimator) is KNN:
            # The mean of the neighbours' labels is each label's vote, from one search.
            self.estimator = KNNRegressor(**self.estimator.get_params())
            super().fit(X, targets)
            return
        for column in targets.T:
            self.heads.append(ClassHead(clone(self.estimator), self.variants, LABEL_STATES))
            self.heads[-1].fit(X, column)

    def scores_each(self, X: Any) -> list[np.ndarray]:
        if not self.heads:
            return super().scores_each(X)
        weights = [-1, 1] if score_kind(self.estimator) == "discriminant" else [0, 1]
        by_variant = zip(*(head.scores_each(X) for head in self.heads), strict=True)
        return [np.column_stack([pair @ weights for pair in pairs]) for pairs in by_variant]


class ClusterHead(Head):
    """Where a clusterer cannot place new rows, a row joins the cluster of its nearest training row."""

    @staticmethod
    def kind(estimator: Any) -> ScoreKind:
        return "cluster"

    def fit(self, X: Any, targets: Any) -> None:
        self.estimator.fit(as_accepted_by(self.estimator, X))
        if not hasattr(self.estimator, "predict"):
            self.estimator = KNNRegressor(k=1).fit(X, self.estimator.labels_)
            self.variants = [{"k": 1, "weights": "uniform"}]

    def facts(self, X: Any, scores: np.ndarray) -> dict[str, Any]:
        from sklearn.metrics import silhouette_score

        sample = np.random.RandomState(0).permutation(len(scores))[:_SILHOUETTE_ROWS]
        clusters, facts = scores[sample, 0], {}
        if 1 < len(np.unique(clusters)) < len(sample):
            facts["silhouette"] = float(silhouette_score(X[sample], clusters))
        if hasattr(self.estimator, "bic"):
            facts["bic"] = float(self.estimator.bic(as_accepted_by(self.estimator, X)))
        return facts
