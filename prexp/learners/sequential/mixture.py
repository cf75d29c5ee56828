"""A model that gives the classes' likelihoods from any subset of the columns.

Each class is a mixture of components, within which the columns are independent. So a column that was not
seen simply drops out of the product, and all that is known of a row is a belief over the components.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_PRIOR_ROWS = 3.0  # each component starts with this many rows that are like all the training rows
ROWS_A_COMPONENT = 15
_STARTS = 3
_MOST_STEPS, _SETTLED = 50, 1e-3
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
    free: tuple[int, ...]  # the columns that have no price


@dataclass
class Mixture:
    starts: np.ndarray
    coefficients: np.ndarray  # statistics × components: a log density is linear in the statistics
    shares: np.ndarray  # of each component within its class
    members: np.ndarray  # components × classes, 0 or 1

    def likelihoods(self, column: int, statistics: np.ndarray) -> np.ndarray:
        """Of one column's values, relative to the likeliest component: components × rows."""
        own = slice(self.starts[column], self.starts[column + 1])
        logs = self.coefficients[own].T @ statistics[:, own].T
        return np.exp(np.maximum(logs - logs.max(axis=0), -_STRONGEST_EVIDENCE))


def updated(beliefs: np.ndarray, likelihoods: np.ndarray) -> np.ndarray:
    joint = beliefs * likelihoods
    joint *= 1 / joint.sum(axis=0)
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
    size = max(1, min(size, len(weights) // ROWS_A_COMPONENT))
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
