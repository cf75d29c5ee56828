"""Regressors whose defaults suit only a target of about unit size, so that they standardise it first."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import neural_network, svm
from sklearn.utils import Tags
from sklearn.utils.validation import _check_sample_weight, check_array, check_is_fitted, validate_data

from prexp.core.matrices import Matrix


class _ScaledTarget:
    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        values = check_array(validate_data(self, y=y), ensure_2d=False, dtype=np.float64, input_name="y")
        weights = None if sample_weight is None else _check_sample_weight(sample_weight, values)
        self.target_mean_ = np.average(values, weights=weights)
        self.target_spread_ = np.sqrt(np.average((values - self.target_mean_) ** 2, weights=weights)) or 1.0
        scaled = (values - self.target_mean_) / self.target_spread_
        return super().fit(X, scaled, sample_weight=weights)  # type: ignore[misc]

    def predict(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        return super().predict(X) * self.target_spread_ + self.target_mean_  # type: ignore[misc]


class SVR(_ScaledTarget, svm.SVR):
    """scikit-learn's SVR, with `C` and `epsilon` in standard deviations of the target."""


class MLPRegressor(_ScaledTarget, neural_network.MLPRegressor):
    """scikit-learn's MLPRegressor, for one target."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags
