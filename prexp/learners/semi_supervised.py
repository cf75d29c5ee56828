"""The estimators that also learn from unlabelled rows, whose target is -1."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from prexp.core import schema
from prexp.core.matrices import Matrix


class Spreading(LabelSpreading):
    """A row whose neighbours no label has reached gets the labelled rows' class shares, not NaN."""

    def fit(self, X: Matrix, y: np.ndarray) -> Self:
        self.shares_ = np.bincount(y[y >= 0]) / np.count_nonzero(y >= 0)
        return super().fit(X, y)

    def predict_proba(self, X: Matrix) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            posteriors = super().predict_proba(X)
        return np.where(np.isnan(posteriors), self.shares_, posteriors)


def semi_supervised(config: schema.SupervisionConfig, classifier: BaseEstimator, rows: int) -> BaseEstimator:
    """Self-training wraps the classifier. Label spreading is a classifier by itself, and so is the GAN."""
    if config.method == "gan":
        return classifier
    if config.method == "self_training":
        return SelfTrainingClassifier(classifier, threshold=config.threshold)
    return Spreading("knn", n_neighbors=min(config.neighbours, rows), alpha=0.8, max_iter=200, n_jobs=1)
