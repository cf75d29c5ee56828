"""Linear discriminants from any subset of the columns. Unlike a mixture, they know how columns overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prexp.learners.sequential.mixture import Layout, Rows

_RIDGE_ROWS = 10.0


@dataclass
class Discriminant:
    """Gaussian classes with one covariance, whose marginal on any features is again of that kind.

    The free columns are always known. So their part is worked out once, and a priced column keeps only what
    they do not explain of it.
    """

    free: np.ndarray  # the statistics that are features of the free columns
    priced: np.ndarray  # and those of the other columns
    owners: np.ndarray  # the column of each of the latter
    regression: np.ndarray  # of the priced features on the free ones
    free_slopes: np.ndarray  # features × classes
    free_means: np.ndarray
    means: np.ndarray  # of what is left of the priced features: features × classes
    covariance: np.ndarray

    @classmethod
    def fitted(cls, rows: Rows, layout: Layout) -> Self:
        features = np.setdiff1d(np.arange(layout.starts[-1]), [layout.gaussian, layout.gaussian + 2])
        owners = np.searchsorted(layout.starts, features, "right") - 1
        free = np.isin(owners, layout.free)
        values, members = rows.statistics[:, features], np.eye(layout.classes)[rows.classes]
        means = values.T @ (members * rows.weights[:, None]) / (rows.weights @ members)
        deviations = (values - means.T[rows.classes]) * np.sqrt(rows.weights)[:, None]
        covariance = (deviations.T @ deviations + _RIDGE_ROWS * np.eye(len(features))) / rows.weights.sum()
        within, across = covariance[np.ix_(free, free)], covariance[np.ix_(free, ~free)]
        regression = np.linalg.solve(within, across).T
        return cls(
            features[free],
            features[~free],
            owners[~free],
            regression,
            np.linalg.solve(within, means[free]),
            means[free],
            means[~free] - regression @ means[free],
            covariance[np.ix_(~free, ~free)] - regression @ across,
        )

    def of_free_columns(self, statistics: np.ndarray) -> np.ndarray:
        """Log likelihoods, but for a constant: classes × rows."""
        return _log_likelihoods(self.free_slopes, self.free_means, statistics[:, self.free].T)

    def residuals(self, statistics: np.ndarray) -> np.ndarray:
        """Features × rows. Each comes from its own column and the free ones."""
        return statistics[:, self.priced].T - self.regression @ statistics[:, self.free].T

    def of_columns(self, columns: Sequence[int], residuals: np.ndarray) -> np.ndarray:
        """What these priced columns add to the log likelihoods."""
        own = np.flatnonzero((self.owners[:, None] == columns).any(axis=1))
        slopes = np.linalg.solve(self.covariance[own[:, None], own], self.means[own])
        return _log_likelihoods(slopes, self.means[own], residuals[own])


def _log_likelihoods(slopes: np.ndarray, means: np.ndarray, features: np.ndarray) -> np.ndarray:
    return slopes.T @ features - (slopes * means).sum(axis=0)[:, None] / 2
