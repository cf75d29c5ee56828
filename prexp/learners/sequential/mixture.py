"""A model that gives the classes' posteriors from any subset of the columns.

Each class is a mixture of components, within which the columns are independent. So a column that was not
seen simply drops out of the product, and all that is known of a row is a belief over the components.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

_PRIOR_ROWS = 3.0  # each component starts with this many rows that are like all the training rows
_SIZES = (1, 2, 4, 8, 16)
_ROWS_A_COMPONENT = 15
_STARTS = 3
_MOST_STEPS, _SETTLED = 100, 1e-4
_FOLDS, _ENOUGH_HELD_OUT = 3, 1000
_SUBSETS_JUDGED = 8
# No one value can count against a component by more than this, in nats.
_STRONGEST_EVIDENCE = 20.0


class Rows(NamedTuple):
    statistics: np.ndarray  # those of all the columns, side by side
    classes: np.ndarray
    weights: np.ndarray

    def take(self, chosen: np.ndarray) -> "Rows":
        return Rows(*(part[chosen] for part in self))


class Layout(NamedTuple):
    """Where each column has its statistics."""

    starts: np.ndarray  # with one more entry, for the end
    gaussian: np.ndarray  # the starts of the columns whose statistics are 1, z, z² and the gap
    classes: int


@dataclass
class Mixture:
    starts: np.ndarray
    coefficients: np.ndarray  # statistics × components: a log density is linear in the statistics
    shares: np.ndarray  # of each component within its class
    members: np.ndarray  # components × classes, 0 or 1

    def prior_belief(self, priors: np.ndarray) -> np.ndarray:
        return self.shares * (self.members @ priors)

    def likelihoods(self, column: int, statistics: np.ndarray) -> np.ndarray:
        """Of one column's values under each component, relative to the likeliest."""
        logs = statistics @ self.coefficients[self.starts[column] : self.starts[column + 1]]
        return np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -_STRONGEST_EVIDENCE))


def updated(beliefs: np.ndarray, likelihoods: np.ndarray) -> np.ndarray:
    joint = beliefs * likelihoods
    joint /= (joint @ np.ones(joint.shape[1]))[:, None]  # far quicker than a sum along short rows
    return joint


def fitted_mixture(rows: Rows, layout: Layout, size: int, random: np.random.RandomState) -> Mixture:
    """With `size` components a class. Several starts of EM are averaged, which is again a mixture."""
    starts = [_one_start(rows, layout, size, random) for _ in range(_STARTS if size > 1 else 1)]
    return Mixture(
        layout.starts,
        np.hstack([one.coefficients for one in starts]),
        np.concatenate([one.shares for one in starts]) / len(starts),
        np.vstack([one.members for one in starts]),
    )


def best_size(rows: Rows, layout: Layout, units: np.ndarray, random: np.random.RandomState) -> int:
    """The number of components whose posteriors are best on held-out rows, from all columns and from some.

    The rows of one unit are held out together.
    """
    units = np.unique(units, return_inverse=True)[1]
    folds = random.permutation(units.max() + 1)[units] % _FOLDS
    tests = [folds == fold for fold in range(1 if len(units) >= _FOLDS * _ENOUGH_HELD_OUT else _FOLDS)]
    tests = [test for test in tests if len(np.unique(rows.classes[~test])) == layout.classes and test.any()]
    seen = (
        random.rand(_SUBSETS_JUDGED, len(layout.starts) - 1) < np.linspace(0.3, 1, _SUBSETS_JUDGED)[:, None]
    )
    masks = np.repeat(seen, np.diff(layout.starts), axis=1)
    losses: dict[int, float] = {}
    for size in _SIZES:
        losses[size] = sum(
            _log_loss(fitted_mixture(rows.take(~test), layout, size, random), rows.take(test), masks)
            for test in tests
        )
        best = min(losses, key=losses.__getitem__)
        if size >= 4 * best or 2 * size * _ROWS_A_COMPONENT > np.bincount(rows.classes).max():
            break
    return best


def _log_loss(mixture: Mixture, rows: Rows, masks: np.ndarray) -> float:
    priors = np.bincount(rows.classes, rows.weights, mixture.members.shape[1]) + 1
    start, loss = np.log(mixture.prior_belief(priors)), 0.0
    for mask in masks:
        posteriors = softmax(start + rows.statistics @ (mixture.coefficients * mask[:, None]), axis=1)
        of_truth = (posteriors @ mixture.members)[np.arange(len(rows.classes)), rows.classes]
        loss -= rows.weights @ np.log(of_truth + 1e-4)
    return loss


def _one_start(rows: Rows, layout: Layout, size: int, random: np.random.RandomState) -> Mixture:
    overall = np.average(rows.statistics, axis=0, weights=rows.weights)
    each = [
        _em(rows.take(rows.classes == code), layout, overall, size, random) for code in range(layout.classes)
    ]
    coefficients, shares = zip(*each, strict=True)
    members = np.repeat(np.eye(layout.classes), list(map(len, shares)), axis=0)
    return Mixture(layout.starts, np.hstack(coefficients), np.concatenate(shares), members)


def _em(
    rows: Rows, layout: Layout, overall: np.ndarray, size: int, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and shares of one class's components. Each begins as a row, drawn at random."""
    statistics, weights = rows.statistics, rows.weights
    size = max(1, min(size, len(weights) // _ROWS_A_COMPONENT))
    sums, counts = statistics[random.choice(len(weights), size, replace=False)].T, np.ones(size)
    previous = -np.inf
    for _ in range(_MOST_STEPS):
        logs = statistics @ _coefficients(sums, counts, layout, overall) + np.log(counts + 1)
        highest = logs.max(axis=1, keepdims=True)
        joint = np.exp(logs - highest)
        totals = joint.sum(axis=1, keepdims=True)
        responsibilities = joint * (weights[:, None] / totals)
        sums, counts = statistics.T @ responsibilities, responsibilities.sum(axis=0)
        likelihood = np.average((highest + np.log(totals))[:, 0], weights=weights)
        if size == 1 or abs(likelihood - previous) < _SETTLED:
            break
        previous = likelihood
    return _coefficients(sums, counts, layout, overall), (counts + 1) / (counts + 1).sum()


def _coefficients(sums: np.ndarray, counts: np.ndarray, layout: Layout, overall: np.ndarray) -> np.ndarray:
    """A level or a gap that no training row had says nothing of any component."""
    means = (sums + _PRIOR_ROWS * overall[:, None]) / (counts + _PRIOR_ROWS)
    coefficients = np.log(means, out=np.zeros_like(means), where=means > 0)
    at = layout.gaussian
    filled = np.maximum(means[at], 1e-300)
    centre = means[at + 1] / filled
    variance = np.maximum(means[at + 2] / filled - centre**2, 1e-6)
    coefficients[at] -= (np.log(variance) + centre**2 / variance) / 2
    coefficients[at + 1], coefficients[at + 2] = centre / variance, -0.5 / variance
    return coefficients
