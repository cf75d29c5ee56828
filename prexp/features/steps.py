"""Feature extraction and selection.

A step's `shared_params` are read only by `transform`, so one fit serves every value of them. A size above
what the data has means all that it has.
"""

import math
from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted, validate_data

from prexp.core import limits
from prexp.core.errors import UsageError
from prexp.core.matrices import Matrix, dense, is_sparse

_SIZE = Interval(Integral, 1, None, closed="left")


class Pca(TransformerMixin, BaseEstimator):
    """The leading principal components: a number of them, or enough for a share of the variance."""

    shared_params = ("components",)
    _parameter_constraints: ClassVar = {"components": [_SIZE, Interval(Real, 0, 1, closed="neither")]}

    def __init__(self, components: float = 0.95) -> None:
        self.components = components

    def fit(self, X: Matrix, y: ArrayLike | None = None) -> Self:
        from sklearn.decomposition import PCA

        self._validate_params()
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        self.mean_ = X.mean(axis=0)
        solver = "covariance_eigh" if X.shape[0] >= X.shape[1] else "full"
        with np.errstate(invalid="ignore"):  # constant data has no shares of variance
            pca = PCA(svd_solver=solver).fit(X - self.mean_)
        self.axes_ = pca.components_
        self.shares_ = np.cumsum(np.nan_to_num(pca.explained_variance_ratio_))
        return self

    def transform(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        size = self.components if self.components >= 1 else np.searchsorted(self.shares_, self.components) + 1
        return (X - self.mean_) @ self.axes_[: int(size)].T


class Fisher(TransformerMixin, BaseEstimator):
    """Fisher's discriminant directions, of which there is one fewer than there are classes."""

    shared_params = ("components",)
    _parameter_constraints: ClassVar = {"components": [_SIZE, None]}

    def __init__(self, components: int | None = None) -> None:
        self.components = components

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        _, first, codes = np.unique(y, return_index=True, return_inverse=True)
        if np.array_equal(X, X[first[codes]]):
            raise UsageError("Fisher's directions need rows that differ within a class. Use preprocess=pca.")
        self.analysis_ = LinearDiscriminantAnalysis().fit(X, y)
        return self

    def transform(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        return self.analysis_.transform(validate_data(self, X, reset=False))[:, : self.components]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class KBest(TransformerMixin, BaseEstimator):
    """The k columns with the highest F statistic against the target. A target of floats is continuous."""

    shared_params = ("k",)
    _parameter_constraints: ClassVar = {"k": [_SIZE]}

    def __init__(self, k: int = 10) -> None:
        self.k = k

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        self._validate_params()
        X, targets = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, multi_output=True)
        self.order_ = np.argsort(-_explained_shares(X, targets.reshape(len(targets), -1)), kind="stable")
        return self

    def transform(self, X: Matrix) -> Matrix:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", reset=False)[:, np.sort(self.order_[: self.k])]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        return tags


def _explained_shares(X: Matrix, targets: np.ndarray) -> np.ndarray:
    """The most of each column's variance that a target explains, or -1 for a constant column.

    It orders columns as F does. scikit-learn's F subtracts sums of squares, and so by rounding can be
    hugely negative for a perfect column and infinite for a constant one.
    """
    rows = len(targets)
    means = np.asarray(X.mean(axis=0)).ravel()
    if is_sparse(X):
        from sklearn.utils.sparsefuncs import mean_variance_axis

        X = sparse.csr_matrix(X)
        totals = mean_variance_axis(X, axis=0)[1] * rows
    else:
        X = X - means
        means = X.mean(axis=0)
        totals = np.einsum("ij,ij->j", X, X)
    varies = np.ravel(dense(X.max(axis=0)) > dense(X.min(axis=0)))
    explained = np.zeros(X.shape[1])
    for target in targets.T:
        # Orthonormal rows that span the target: itself, or the indicators of its classes.
        if target.dtype.kind == "f":
            centred = target - target.mean()
            basis = sparse.csr_matrix(centred / (np.linalg.norm(centred) or 1))
        else:
            _, codes, sizes = np.unique(target, return_inverse=True, return_counts=True)
            basis = sparse.csr_matrix((sizes[codes] ** -0.5, (codes, np.arange(rows))))
        projections = dense(basis @ X) - np.outer(basis @ np.ones(rows), means)
        explained = np.maximum(explained, np.einsum("ij,ij->j", projections, projections))
    return np.divide(explained, totals, np.full(len(totals), -1.0), where=varies & (totals > 0))


class Polynomial(TransformerMixin, BaseEstimator):
    """Every product of up to `degree` columns."""

    _parameter_constraints: ClassVar = {"degree": [_SIZE]}

    def __init__(self, degree: int = 2) -> None:
        self.degree = degree

    def columns_out(self, columns: int) -> int:
        """How many columns it makes of so many."""
        return min(math.comb(columns + self.degree, self.degree) - 1, 10**18)

    def fit(self, X: Matrix, y: ArrayLike | None = None) -> Self:
        from sklearn.preprocessing import PolynomialFeatures

        self._validate_params()
        X = validate_data(self, X)
        width = self.columns_out(X.shape[1])
        limits.check_dense(
            len(X), width, f"Degree {self.degree}", "Lower it, or chain pca or kbest before it."
        )
        self.products_ = PolynomialFeatures(self.degree, include_bias=False).fit(X)
        return self

    def transform(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        return self.products_.transform(validate_data(self, X, reset=False))
