"""An estimator fitted for a task. It gives scores of one shape, whatever the estimator is like."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone

from prexp.core.errors import JobError
from prexp.core.labels import find_label
from prexp.core.prediction import BY_SCORES, ScoreKind
from prexp.learners.adapters import adapter_of
from prexp.learners.answering import AnsweringClassifier
from prexp.learners.capabilities import Features, TrainingSet
from prexp.learners.estimator import Variant
from prexp.learners.neighbours import KNN, KNNRegressor

LABEL_STATES = ("0", "1")
_SILHOUETTE_ROWS = 5000


class Scores(NamedTuple):
    values: np.ndarray
    own_decisions: np.ndarray | None = None
    refused: np.ndarray | None = None
    bought: np.ndarray | None = None

    @property
    def per_row(self) -> dict[str, Any]:
        """All but the values, under the names that a Prediction has for them."""
        return {name: one for name, one in self._asdict().items() if name != "values"}


class Fit:
    """One fit serves several variants: values of the parameters that the estimator shares."""

    def __init__(self, estimator: BaseEstimator, variants: Sequence[Variant], classes: Sequence[str]) -> None:
        self.estimator, self.variants, self.classes = estimator, variants, classes

    @property
    def kind(self) -> ScoreKind:
        """Some estimators show only once they are fitted that they give more than decisions."""
        raise NotImplementedError

    def fit(self, training: TrainingSet) -> None:
        adapter_of(self.estimator).fit(training, self.variants)

    def scores_each(self, features: Features) -> list[Scores]:
        outputs = adapter_of(self.estimator).outputs_each(features, self.variants)
        return [Scores(self.shaped(output)) for output in outputs]

    def shaped(self, output: np.ndarray) -> np.ndarray:
        scores = np.asarray(output, float).reshape(len(output), -1)
        if not np.isfinite(scores).all():
            raise JobError(f"{type(self.estimator).__name__} gave scores that are not finite numbers.")
        return scores

    def facts(self, features: Features, scores: np.ndarray) -> dict[str, Any]:
        """What can be known only with the features or the fitted estimator at hand."""
        return {"columns": features.shape[-1]}


class RegressorFit(Fit):
    @property
    def kind(self) -> ScoreKind:
        return "value"

    def fit(self, training: TrainingSet) -> None:
        targets = np.asarray(training.targets)
        if training.weights is None:
            self.median = float(np.median(targets))
        else:
            self.median = float(np.quantile(targets, 0.5, weights=training.weights, method="inverted_cdf"))
        super().fit(training)

    def facts(self, features: Features, scores: np.ndarray) -> dict[str, float]:
        return super().facts(features, scores) | {"median": self.median}


class ClassifierFit(Fit):
    """A column for every class of the data, also those that the training part lacks."""

    @property
    def kind(self) -> ScoreKind:
        return adapter_of(self.estimator).score_kind

    def fit(self, training: TrainingSet) -> None:
        """A target below 0 marks an unlabelled row, for a semi-supervised estimator."""
        targets = np.asarray(training.targets)
        self.present = np.unique(targets[targets >= 0])
        if len(self.present) == 1:
            return
        for name, weights in class_weights(self.estimator).items():
            if isinstance(weights, dict):
                self.estimator.set_params(**{name: self._by_code(weights)})
        if isinstance(self.estimator, AnsweringClassifier):
            self.estimator.meet_classes(self.classes, self.present.tolist())
        super().fit(
            replace(training, targets=np.where(targets < 0, -1, np.searchsorted(self.present, targets)))
        )

    def _by_code(self, weights: dict[object, float]) -> dict[int, float]:
        given = {find_label(str(label), self.classes, "class_weight"): weights[label] for label in weights}
        return {place: given.get(code, 1) for place, code in enumerate(self.present)}

    def scores_each(self, features: Features) -> list[Scores]:
        if len(self.present) == 1:
            certain = np.eye(len(self.classes))[np.repeat(self.present, features.shape[0])]
            return [Scores(certain)] * len(self.variants)
        adapter, each = adapter_of(self.estimator), []
        if isinstance(self.estimator, AnsweringClassifier) and adapter.stands_by("answers"):
            posteriors, refused, bought = self.estimator.answers(adapter.accepted(features))
            return [Scores(self.shaped(posteriors), None, refused, bought)] * len(self.variants)
        for variant, output in zip(self.variants, adapter.outputs_each(features, self.variants), strict=True):
            own = adapter.decisions(features, variant, output)
            each.append(Scores(self.shaped(output), None if own is None else self.present[self._places(own)]))
        return each

    def facts(self, features: Features, scores: np.ndarray) -> dict[str, Any]:
        facts = super().facts(features, scores)
        if isinstance(self.estimator, AnsweringClassifier) and len(self.present) > 1:
            facts |= self.estimator.findings(features, [self.classes[code] for code in scores.argmax(axis=1)])
        return facts

    def _places(self, decided: np.ndarray) -> np.ndarray:
        if not np.isin(decided, np.arange(len(self.present))).all():
            raise JobError(
                f"{type(self.estimator).__name__}.predict must give the classes that fit was given: "
                "0, 1, ... To reject rows, give scores and set cost.reject."
            )
        return decided.astype(int)

    def shaped(self, output: np.ndarray) -> np.ndarray:
        if self.kind == "hard":
            scores = np.eye(len(self.present))[self._places(np.ravel(output))]
        else:
            scores = super().shaped(output)
        if scores.shape[1] == 1 and self.kind == "discriminant":
            scores = np.hstack([-scores, scores]) / 2
        if scores.shape[1] != len(self.present):
            raise JobError(f"{type(self.estimator).__name__} must give one score for each class.")
        if self.kind == "posterior" and np.asarray(output).dtype == np.float32:
            scores /= scores.sum(axis=1, keepdims=True)  # or their rounding would outweigh a small cost
        if len(self.present) == len(self.classes):
            return scores
        whole = np.zeros((len(scores), len(self.classes)))
        if self.kind == "discriminant":
            whole += scores.min(axis=1, keepdims=True) - 1
        whole[:, self.present] = scores
        return whole


def class_weights(estimator: BaseEstimator) -> dict[str, object]:
    """Each `class_weight` that is set, in the estimator or in its parts, by its parameter's full name."""
    params = estimator.get_params()
    return {
        name: params[name] for name in params if name.rpartition("__")[2] == "class_weight" and params[name]
    }


class MultiLabelFit(Fit):
    """A classifier for each label. A score is the posterior of the label, or the margin in its favour."""

    def __init__(self, estimator: BaseEstimator, variants: Sequence[Variant], classes: Sequence[str]) -> None:
        super().__init__(estimator, variants, classes)
        self.fits: list[ClassifierFit] = []

    @property
    def kind(self) -> ScoreKind:
        if isinstance(self.estimator, KNNRegressor):
            return "posterior"
        fitted = [fit.estimator for fit in self.fits if len(fit.present) > 1]
        return adapter_of(fitted[0] if fitted else self.estimator).score_kind

    def fit(self, training: TrainingSet) -> None:
        if type(self.estimator) is KNN:
            # The mean of the neighbours' labels is each label's vote, from one search.
            self.estimator = KNNRegressor(**self.estimator.get_params())
            super().fit(training)
            return
        for column in np.asarray(training.targets).T:
            self.fits.append(ClassifierFit(clone(self.estimator), self.variants, LABEL_STATES))
            self.fits[-1].fit(replace(training, targets=column))

    def scores_each(self, features: Features) -> list[Scores]:
        if not self.fits:
            return super().scores_each(features)
        by_variant = zip(*(fit.scores_each(features) for fit in self.fits), strict=True)
        return [self._side_by_side(labels) for labels in by_variant]

    def _side_by_side(self, labels: Sequence[Scores]) -> Scores:
        weights = [-1, 1] if self.kind == "discriminant" else [0, 1]
        values = np.column_stack([label.values @ weights for label in labels])
        own = np.full(values.shape, BY_SCORES)
        for column, label in enumerate(labels):
            if label.own_decisions is not None:
                own[:, column] = label.own_decisions
        return Scores(values, own if (own != BY_SCORES).any() else None)


class ClustererFit(Fit):
    """Where a clusterer cannot place new rows, a row joins the cluster of its nearest training row."""

    @property
    def kind(self) -> ScoreKind:
        return "cluster"

    def fit(self, training: TrainingSet) -> None:
        super().fit(training)
        if not hasattr(self.estimator, "predict"):
            # Shared votes would give the mean of two clusters' numbers.
            nearest = KNNRegressor(k=1, ties="first")
            self.variants = [{name: getattr(nearest, name) for name in nearest.shared_params}]
            self.estimator = nearest.fit(training.features, self.estimator.labels_)

    def facts(self, features: Features, scores: np.ndarray) -> dict[str, float]:
        from sklearn.metrics import silhouette_score
        from sklearn.utils import _safe_indexing

        sample = np.random.RandomState(0).permutation(len(scores))[:_SILHOUETTE_ROWS]
        clusters, facts = scores[sample, 0], {}
        if 1 < len(np.unique(clusters)) < len(sample):
            facts["silhouette"] = float(silhouette_score(_safe_indexing(features, sample), clusters))
        if hasattr(self.estimator, "bic"):
            facts["bic"] = float(self.estimator.bic(adapter_of(self.estimator).accepted(features)))
        return facts
