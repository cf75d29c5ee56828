"""Gaussian classifiers: a pooled covariance, a covariance for each class, and their blend."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import cholesky, eigvalsh, solve, solve_triangular

from prexp.distances.vectors import principal_axes
from prexp.learners.estimator import SHARE, PosteriorClassifier, Variant, class_means

_SINGULAR = 1e-9
_LEAST_SHRINKAGE = 1e-4


class _Gaussian(PosteriorClassifier):
    """Works on standardised columns, less the directions in which all the training rows agree.

    Covariances are maximum-likelihood estimates. Only one that is singular is regularised unasked.
    """

    shared_params: tuple[str, ...] = ("shrinkage",)
    simpler_when_larger = ("shrinkage",)
    _parameter_constraints: ClassVar = {"shrinkage": [SHARE]}
    _fixed_blend: ClassVar[Any] = None

    def __init__(self, shrinkage: float = 0.0) -> None:
        self.shrinkage = shrinkage

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        self.centre_ = X.mean(axis=0)
        centred = X - self.centre_
        self.axes_, variances = principal_axes(centred)
        self.means_ = class_means(centred, codes) @ self.axes_
        if not len(variances):
            return
        self.pooled_ = np.diag(variances) - (self.means_.T * self.priors_) @ self.means_
        if eigvalsh(self.pooled_, np.diag(variances))[0] < 1e3 * _SINGULAR or self._ill_conditioned():
            self._regularise_pooled(centred @ self.axes_ - self.means_[codes])
        if self._fixed_blend != 0:
            parts = [centred[codes == code] @ self.axes_ - mean for code, mean in enumerate(self.means_)]
            self.covariances_ = np.array([part.T @ part / len(part) for part in parts])
            # Where a class's own covariance is singular, the pooled one counts as a row for each dimension.
            self.greatest_blends_ = [
                len(part) / sum(part.shape) if eigvalsh(covariance, self.pooled_)[0] < _SINGULAR else 1.0
                for part, covariance in zip(parts, self.covariances_, strict=True)
            ]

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
        return [
            self._posteriors(self._log_densities(projected, **{"blend": self._fixed_blend, **one}))
            for one in variants
        ]

    def _log_densities(self, rows: np.ndarray, blend: float, shrinkage: float) -> np.ndarray:
        if not rows.shape[1]:
            return np.zeros((len(rows), len(self.means_)))
        if blend == 0:
            weights = solve(_shrunk(self.pooled_, shrinkage), self.means_.T, assume_a="pos")
            return rows @ weights - np.einsum("ij,ji->i", self.means_, weights) / 2
        densities = []
        for mean, own, greatest in zip(self.means_, self.covariances_, self.greatest_blends_, strict=True):
            unaided = blend > 1 - _SINGULAR and (shrinkage < _SINGULAR or np.trace(own) < _SINGULAR)
            share = min(blend, greatest) if unaided else blend
            root = cholesky(_shrunk(share * own + (1 - share) * self.pooled_, shrinkage), lower=True)
            white = solve_triangular(root, (rows - mean).T, lower=True, check_finite=False)
            densities.append(-np.einsum("ij,ij->j", white, white) / 2 - np.log(np.diag(root)).sum())
        return np.column_stack(densities)


class LDA(_Gaussian):
    """One covariance for all classes, shrunk towards a multiple of the identity by `shrinkage`."""

    _fixed_blend = 0.0

    @property
    def is_linear(self) -> bool:
        return True


class QDA(_Gaussian):
    """A covariance for each class."""

    _fixed_blend = 1.0


class RDA(_Gaussian):
    """Friedman's blend: a share `blend` of each class's own covariance, and the rest of the pooled one."""

    shared_params = ("blend", "shrinkage")
    _parameter_constraints: ClassVar = {"blend": [SHARE], "shrinkage": [SHARE]}

    def __init__(self, blend: float = 0.5, shrinkage: float = 0.0) -> None:
        self.blend = blend
        self.shrinkage = shrinkage


def _shrunk(covariance: np.ndarray, amount: float) -> np.ndarray:
    width = len(covariance)
    return (1 - amount) * covariance + amount * np.trace(covariance) / width * np.eye(width)
