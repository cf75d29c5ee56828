"""Naive Bayes: the columns are independent within each class."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import gammaln
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.utils._param_validation import StrOptions

from prexp.learners.base import POSITIVE, PosteriorClassifier, class_means

_LEAST_VARIANCE_SHARE = 1e-3


class NaiveBayes(PosteriorClassifier):
    """`bernoulli` asks whether each value is above 0, and adds `smoothing` to its counts."""

    _parameter_constraints: ClassVar = {
        "density": [StrOptions({"gaussian", "gamma", "bernoulli"})],
        "smoothing": [POSITIVE],
    }

    def __init__(self, density: str = "gaussian", smoothing: float = 1.0) -> None:
        self.density = density
        self.smoothing = smoothing

    @property
    def takes_sparse(self) -> bool:
        return self.density == "bernoulli"

    def _fit(self, X: Any, codes: np.ndarray) -> None:
        self.model_: Any = None
        if self.density == "bernoulli":
            self.columns_: Any = slice(None)
            self.model_ = BernoulliNB(alpha=self.smoothing).fit(X, codes)
            return
        self.columns_ = np.flatnonzero(np.ptp(X, axis=0) > 0)
        X = X[:, self.columns_]
        if self.density == "gaussian" and len(self.columns_):
            self.model_ = GaussianNB().fit(X, codes)
        else:
            self._fit_gamma(X, codes)

    def _fit_gamma(self, X: np.ndarray, codes: np.ndarray) -> None:
        """By moments. A column that is not all positive is shifted to start a tenth of its range above 0."""
        least = X.min(axis=0)
        self.shift_ = np.where(least > 0, 0, np.ptp(X, axis=0) / 10 - least)
        self.floor_ = (least + self.shift_) / 100
        X = X + self.shift_
        means = class_means(X, codes)
        variances = class_means((X - means[codes]) ** 2, codes)
        variances = np.maximum(variances, _LEAST_VARIANCE_SHARE * X.var(axis=0))
        self.shapes_, self.rates_ = means**2 / variances, means / variances

    def _scores(self, X: Any) -> np.ndarray:
        X = X[:, self.columns_]
        if self.model_ is not None:
            return self.model_.predict_proba(X)
        X = np.maximum(X + self.shift_, self.floor_)
        constants = (self.shapes_ * np.log(self.rates_) - gammaln(self.shapes_)).sum(axis=1)
        return self._posteriors(np.log(X) @ (self.shapes_ - 1).T - X @ self.rates_.T + constants)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.density == "bernoulli"
        return tags
