"""Gaussian classes, whose true posteriors and so whose Bayes error are known."""

from dataclasses import dataclass, replace

import numpy as np

from prexp.core import limits, schema
from prexp.core.errors import UsageError
from prexp.datasets.sheet import Sheet, numbered

_MOST_SAMPLES = 400_000
_MOST_SAMPLE_CELLS = 8_000_000


@dataclass(frozen=True)
class Mixture:
    means: np.ndarray
    factors: np.ndarray  # Cholesky factors of the covariances
    priors: np.ndarray

    @classmethod
    def of(cls, config: schema.GaussianData) -> "Mixture":
        if len(config.means) < 2 or len({len(mean) for mean in config.means}) > 1 or not config.means[0]:
            raise UsageError("dataset.means needs 2 or more means of one length, as in [[0,0],[2,0]].")
        means = np.array(config.means)
        priors = np.ones(len(means)) if config.priors is None else np.array(config.priors)
        if priors.shape != (len(means),) or not priors.all():
            raise UsageError(f"dataset.priors needs a positive number for each of the {len(means)} means.")
        return cls(means, _factors(config, *means.shape), priors / priors.sum())

    def sample(self, rows: int, random: np.random.RandomState) -> tuple[np.ndarray, np.ndarray]:
        classes = random.choice(len(self.priors), rows, p=self.priors)
        points = random.standard_normal((rows, self.means.shape[1]))
        for code, (mean, factor) in enumerate(zip(self.means, self.factors, strict=True)):
            points[classes == code] = points[classes == code] @ factor.T + mean
        return points, classes

    def sheet(self, config: schema.GaussianData) -> Sheet:
        limits.check_dense(config.rows, self.means.shape[1], "The sample", "Lower dataset.rows.")
        points, classes = self.sample(config.rows, np.random.RandomState(config.seed))
        if len(np.unique(classes)) < len(self.priors):
            raise UsageError(f"A class has none of the {config.rows:,} rows drawn. Raise dataset.rows.")
        names = numbered(points.shape[1], "x")
        sheet = Sheet.of_matrix(config.name, points, names, {"class": classes})
        return replace(sheet, declared={len(names): "category"})

    def true_posteriors(self) -> np.ndarray:
        rows = min(_MOST_SAMPLES, _MOST_SAMPLE_CELLS // max(self.means.shape))
        points, _ = self.sample(rows, np.random.RandomState(0))
        joint = np.empty((rows, len(self.priors)))
        for code, (mean, factor) in enumerate(zip(self.means, self.factors, strict=True)):
            whitened = (points - mean) @ np.linalg.inv(factor).T
            joint[:, code] = (
                np.log(self.priors[code]) - np.log(np.diag(factor)).sum() - (whitened**2).sum(axis=1) / 2
            )
        joint = np.exp(joint - joint.max(axis=1, keepdims=True))
        return joint / joint.sum(axis=1, keepdims=True)


def _factors(config: schema.GaussianData, classes: int, size: int) -> np.ndarray:
    try:
        given = np.eye(size) if config.covariances is None else np.array(config.covariances, float)
        if given.shape in ((size, size), (classes, size, size)) and np.allclose(
            given, given.swapaxes(-1, -2)
        ):
            return np.broadcast_to(np.linalg.cholesky(given), (classes, size, size))
    except ValueError:  # ragged, or not positive definite
        pass
    raise UsageError(
        f"dataset.covariances needs one symmetric, positive definite {size} × {size} matrix, "
        f"or one for each of the {classes} means."
    )
