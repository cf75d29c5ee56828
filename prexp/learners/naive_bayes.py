"""Naive Bayes: the columns are independent within each class."""

from typing import ClassVar

import numpy as np
from scipy.special import gammaln, softmax
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.utils import Tags
from sklearn.utils._param_validation import StrOptions

from prexp.core.matrices import Matrix
from prexp.learners.discrete import USUAL_FLOOR, least_variances
from prexp.learners.estimator import NOT_NEGATIVE, POSITIVE, PosteriorClassifier, class_means

_LEAST_VARIANCE_SHARE = 1e-3


class NaiveBayes(PosteriorClassifier):
    """`bernoulli` asks whether each value is above 0, and adds `smoothing` to its counts.

    For the other densities, a column of few values has a variance of at least `variance_floor` steps².
    No variance is below what `pooled_rows` more rows with the pooled variance would add to the class.
    """

    simpler_when_larger = ("smoothing", "variance_floor", "pooled_rows")
    _parameter_constraints: ClassVar = {
        "density": [StrOptions({"gaussian", "gamma", "bernoulli"})],
        "smoothing": [POSITIVE],
        "variance_floor": [NOT_NEGATIVE],
        "pooled_rows": [NOT_NEGATIVE],
    }

    def __init__(
        self,
        density: str = "gaussian",
        smoothing: float = 1.0,
        variance_floor: float = USUAL_FLOOR,
        pooled_rows: float = 1.0,
    ) -> None:
        self.density = density
        self.smoothing = smoothing
        self.variance_floor = variance_floor
        self.pooled_rows = pooled_rows

    @property
    def takes_sparse(self) -> bool:
        return self.density == "bernoulli"

    def _fit(self, X: Matrix, codes: np.ndarray) -> None:
        self.model_: BernoulliNB | GaussianNB | None = None
        if self.density == "bernoulli":
            self.columns_: slice | np.ndarray = slice(None)
            self.model_ = BernoulliNB(alpha=self.smoothing).fit(X, codes)
            return
        self.columns_ = np.flatnonzero(np.ptp(X, axis=0) > 0)
        X = X[:, self.columns_]
        if self.density == "gaussian" and X.shape[1]:
            self._fit_gaussian(X, codes)
        else:
            self._fit_gamma(X, codes)

    def _fit_gaussian(self, X: np.ndarray, codes: np.ndarray) -> None:
        # scikit-learn's floor on variances follows the widest column, and would drown the narrow ones.
        self.centre_ = X.mean(axis=0)
        self.spread_ = X.std(axis=0)
        model = GaussianNB().fit((X - self.centre_) / self.spread_, codes)
        floors = least_variances(X, self.variance_floor) / self.spread_**2
        model.var_ = self._floored(model.var_, floors, codes)
        self.model_ = model

    def _fit_gamma(self, X: np.ndarray, codes: np.ndarray) -> None:
        """By moments. A column that is not all positive is shifted to start a tenth of its range above 0."""
        least = X.min(axis=0)
        floors = least_variances(X, self.variance_floor)
        # Nearer to 0 than this, a density that is as wide as its floor would still be a spike.
        start = np.maximum(np.ptp(X, axis=0) / 10, 4 * np.sqrt(floors))
        self.shift_ = np.where(least > 0, 0, start - least)
        self.floor_ = (least + self.shift_) / 100
        X = X + self.shift_
        means = class_means(X, codes)
        variances = class_means((X - means[codes]) ** 2, codes)
        variances = np.maximum(variances, _LEAST_VARIANCE_SHARE * X.var(axis=0))
        variances = self._floored(variances, floors, codes)
        self.centre_ = X.mean(axis=0)
        self.means_ = means
        self.shapes_ = means**2 / variances

    def _floored(self, variances: np.ndarray, floors: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Among many columns, a small class has some in which its few rows agree by chance."""
        shares = self.pooled_rows / (np.bincount(codes) + self.pooled_rows)
        borrowed = np.outer(shares, self.priors_ @ variances)
        return np.maximum(variances, np.maximum(borrowed, floors))

    def _scores(self, X: Matrix) -> np.ndarray:
        X = X[:, self.columns_]
        if self.model_ is None:
            return self._posteriors(self._gamma_log_densities(X))
        if self.density == "gaussian":
            X = (X - self.centre_) / self.spread_
        return softmax(self.model_.predict_joint_log_proba(X), axis=1)

    def _gamma_log_densities(self, X: np.ndarray) -> np.ndarray:
        """Less log x, which all classes share. With x / mean = u v, no term grows with a column's offset."""
        u = np.maximum(X + self.shift_, self.floor_) / self.centre_
        v = self.centre_ / self.means_
        shapes = self.shapes_
        stirling = np.log(shapes / (2 * np.pi)) / 2 - 1 / (12 * shapes)
        peaks = np.where(shapes > 1e4, stirling, shapes * (np.log(shapes) - 1) - gammaln(shapes))
        constants = (shapes * (np.log(v) - (v - 1)) + peaks).sum(axis=1)
        return (np.log(u) - (u - 1)) @ shapes.T - (u - 1) @ (shapes * (v - 1)).T + constants

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.density == "bernoulli"
        return tags
