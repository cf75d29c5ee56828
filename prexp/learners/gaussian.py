"""Gaussian classifiers: a pooled covariance, a covariance for each class, and their blend."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.linalg import cholesky, eigvalsh, solve, solve_triangular

from prexp.distances.vectors import principal_axes
from prexp.learners.discrete import USUAL_FLOOR, least_variances
from prexp.learners.estimator import NOT_NEGATIVE, SHARE, PosteriorClassifier, Variant, class_means

_SINGULAR = 1e-9
_LEAST_SHRINKAGE = 1e-4
_USUAL_ROWS_PER_DIMENSION = 4


class _Gaussian(PosteriorClassifier):
    """Works on standardised columns, less the directions in which all the training rows agree.

    Covariances are maximum-likelihood estimates. One is regularised unasked only where it is singular, or
    comes from fewer than `rows_per_dimension` rows for each dimension.
    """

    shared_params: tuple[str, ...] = ("shrinkage",)
    simpler_when_larger: tuple[str, ...] = ("shrinkage",)
    _parameter_constraints: ClassVar = {"shrinkage": [SHARE], "rows_per_dimension": [NOT_NEGATIVE]}

    def __init__(self, shrinkage: float = 0.0, rows_per_dimension: float = _USUAL_ROWS_PER_DIMENSION) -> None:
        self.shrinkage = shrinkage
        self.rows_per_dimension = rows_per_dimension

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        self.centre_ = X.mean(axis=0)
        centred = X - self.centre_
        self.axes_, variances = principal_axes(centred)
        self.means_ = class_means(centred, codes) @ self.axes_
        if not len(variances):
            return
        self.pooled_ = np.diag(variances) - (self.means_.T * self.priors_) @ self.means_
        singular = eigvalsh(self.pooled_, np.diag(variances))[0] < 1e3 * _SINGULAR
        if singular or self._too_few(len(X)) or self._ill_conditioned():
            self._regularise_pooled(centred @ self.axes_ - self.means_[codes])
        self._fit_classes(centred, codes)

    def _fit_classes(self, centred: np.ndarray, codes: np.ndarray) -> None:
        """Estimates what each class has besides its mean."""

    def _too_few(self, rows: int) -> bool:
        return rows < self.rows_per_dimension * len(self.pooled_)

    def _ill_conditioned(self) -> bool:
        spectrum = eigvalsh(self.pooled_)
        return bool(spectrum[0] < 1e-13 * spectrum[-1])

    def _regularise_pooled(self, residuals: np.ndarray) -> None:
        from sklearn.covariance import ledoit_wolf_shrinkage

        rows, width = residuals.shape
        self.pooled_ = residuals.T @ residuals / rows
        if np.trace(self.pooled_) < _SINGULAR:  # every class is one point
            self.pooled_ = _LEAST_SHRINKAGE * np.eye(width)
        else:
            amount = ledoit_wolf_shrinkage(residuals, assume_centered=True)
            self.pooled_ = _shrunk(self.pooled_, max(amount, _LEAST_SHRINKAGE))

    def _scores_each(self, X: np.ndarray, variants: Sequence[Variant]) -> list[np.ndarray]:
        projected = (X - self.centre_) @ self.axes_
        if not projected.shape[1]:
            return [self._posteriors(np.zeros((len(X), len(self.means_)))) for _ in variants]
        return [self._posteriors(self._log_densities(projected, variant)) for variant in variants]

    def _log_densities(self, rows: np.ndarray, variant: Variant) -> np.ndarray:
        weights = solve(_shrunk(self.pooled_, variant["shrinkage"]), self.means_.T, assume_a="pos")
        return rows @ weights - np.einsum("ij,ji->i", self.means_, weights) / 2


class LDA(_Gaussian):
    """One covariance for all classes, shrunk towards a multiple of the identity by `shrinkage`."""

    @property
    def is_linear(self) -> bool:
        return True


class QDA(_Gaussian):
    """A covariance for each class. Columns of few values vary in it by at least `variance_floor` steps²."""

    simpler_when_larger = ("shrinkage", "variance_floor")
    _parameter_constraints: ClassVar = {**_Gaussian._parameter_constraints, "variance_floor": [NOT_NEGATIVE]}

    def __init__(
        self,
        shrinkage: float = 0.0,
        rows_per_dimension: float = _USUAL_ROWS_PER_DIMENSION,
        variance_floor: float = USUAL_FLOOR,
    ) -> None:
        self.shrinkage = shrinkage
        self.rows_per_dimension = rows_per_dimension
        self.variance_floor = variance_floor

    def _fit_classes(self, centred: np.ndarray, codes: np.ndarray) -> None:
        least_spreads = np.sqrt(least_variances(centred, self.variance_floor))
        self.covariances_ = []
        self.greatest_blends_ = []
        self.mean_shortfall_ = np.zeros_like(self.pooled_)
        for rows, mean, prior in zip(self._by_class(centred, codes), self.means_, self.priors_, strict=True):
            residuals = rows @ self.axes_ - mean
            covariance = residuals.T @ residuals / len(rows)
            self.greatest_blends_.append(len(rows) / (len(rows) + self._pooled_rows(covariance, len(rows))))
            shortfall = self._shortfall(rows, least_spreads)
            self.covariances_.append(covariance + shortfall)
            self.mean_shortfall_ += prior * shortfall

    def _pooled_rows(self, covariance: np.ndarray, rows: int) -> float:
        """For how many rows the pooled covariance counts beside a class's own."""
        dimensions = len(covariance)
        if eigvalsh(covariance, self.pooled_)[0] < _SINGULAR:
            return dimensions
        # The help must fade quickly: at three rows a dimension, the full amount already does harm.
        return dimensions * (dimensions / rows) ** 3 if self._too_few(rows) else 0

    def _shortfall(self, rows: np.ndarray, least_spreads: np.ndarray) -> np.ndarray:
        """The covariance to add, so that no mix of the columns of few values varies less than its floor."""
        discrete = np.flatnonzero(least_spreads)
        scaled = rows[:, discrete] / least_spreads[discrete]
        scaled -= scaled.mean(axis=0)
        _, lengths, directions = np.linalg.svd(scaled / np.sqrt(len(rows)), full_matrices=False)
        axes = self.axes_[discrete] * least_spreads[discrete, None]
        # The whole floor, less as much of it as the class has already.
        present = np.minimum(lengths, 1)[:, None] * directions @ axes
        return axes.T @ axes - present.T @ present

    def _log_densities(self, rows: np.ndarray, variant: Variant) -> np.ndarray:
        blend = variant.get("blend", 1.0)
        shrinkage = variant["shrinkage"]
        if blend == 0:
            return super()._log_densities(rows, variant)
        densities = []
        for mean, own, greatest in zip(self.means_, self.covariances_, self.greatest_blends_, strict=True):
            unaided = blend > 1 - _SINGULAR and (shrinkage < _SINGULAR or np.trace(own) < _SINGULAR)
            share = min(blend, greatest) if unaided else blend
            # A class that borrows more keeps as high a floor, or each rare column would count in its favour.
            covariance = share * own + (1 - share) * self.pooled_ + (blend - share) * self.mean_shortfall_
            root = cholesky(_shrunk(covariance, shrinkage), lower=True)
            white = solve_triangular(root, (rows - mean).T, lower=True, check_finite=False)
            densities.append(-np.einsum("ij,ij->j", white, white) / 2 - np.log(np.diag(root)).sum())
        return np.column_stack(densities)


class RDA(QDA):
    """Friedman's blend: a share `blend` of each class's own covariance, and the rest of the pooled one."""

    shared_params = ("blend", "shrinkage")
    _parameter_constraints: ClassVar = {**QDA._parameter_constraints, "blend": [SHARE]}

    def __init__(
        self,
        blend: float = 0.5,
        shrinkage: float = 0.0,
        rows_per_dimension: float = _USUAL_ROWS_PER_DIMENSION,
        variance_floor: float = USUAL_FLOOR,
    ) -> None:
        self.blend = blend
        self.shrinkage = shrinkage
        self.rows_per_dimension = rows_per_dimension
        self.variance_floor = variance_floor


def _shrunk(covariance: np.ndarray, amount: float) -> np.ndarray:
    width = len(covariance)
    return (1 - amount) * covariance + amount * np.trace(covariance) / width * np.eye(width)
