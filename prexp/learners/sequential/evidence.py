"""The classes' posteriors from any subset of the columns.

Two models give log likelihoods: a mixture, which sees how columns interact, and linear discriminants, which
see how they overlap. Held-out rows say how much each is to be believed. That also calibrates the
posteriors, on which a policy depends: one that is too sure stops too soon.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from prexp.learners.sequential.discriminant import Discriminant
from prexp.learners.sequential.mixture import ROWS_A_COMPONENT, Layout, Mixture, Rows, fitted_mixture, updated

Bought = tuple[int, ...]  # the positions of columns that have a price, in ascending order
_SIZES = (1, 2, 4, 8, 16)
_MOST_COMPONENTS = 64  # of all the classes together, where their number is chosen
_FOLDS, _ENOUGH_HELD_OUT = 3, 1000
_SUBSETS_JUDGED = 8
_EVEN_TRUST = np.array([0.5, 0.5])
_WORTH_IT = 0.995  # a larger mixture must bring the loss below this share of a smaller one's


@dataclass
class Evidence:
    mixture: Mixture
    discriminant: Discriminant
    trust: np.ndarray  # in each of the two
    free: list[int]

    def observed(self, statistics: np.ndarray) -> "Observations":
        likelihoods = [self.mixture.likelihoods(at, statistics) for at in range(len(self.mixture.starts) - 1)]
        beliefs = np.repeat(self.mixture.shares[:, None], len(statistics), axis=1)
        for column in self.free:
            beliefs = updated(beliefs, likelihoods[column])
        linear = self.discriminant.of_free_columns(statistics)
        return Observations(self, likelihoods, beliefs, linear, self.discriminant.residuals(statistics))


class Observations(NamedTuple):
    """What each column would say of some rows. Every array has a column for each row."""

    evidence: Evidence
    likelihoods: list[np.ndarray]  # for each column, under each of the mixture's components
    first_beliefs: np.ndarray  # in the components, from the free columns
    first_discriminants: np.ndarray
    residuals: np.ndarray

    def take(self, rows: np.ndarray) -> "Observations":
        likelihoods = [one[:, rows] for one in self.likelihoods]
        return Observations(self.evidence, likelihoods, *(one[:, rows] for one in self[2:]))

    def beliefs(self, bought: Bought) -> np.ndarray:
        beliefs = self.first_beliefs
        for column in bought:
            beliefs = updated(beliefs, self.likelihoods[column])
        return beliefs

    def log_likelihoods(self, bought: Bought, beliefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each class, by each model, from the free columns and these. `beliefs` are from the same."""
        linear = self.first_discriminants + self.evidence.discriminant.of_columns(bought, self.residuals)
        return np.log(self.evidence.mixture.members.T @ beliefs + 1e-300), linear

    def posteriors(self, bought: Bought, beliefs: np.ndarray, priors: np.ndarray) -> np.ndarray:
        return _posteriors(self.log_likelihoods(bought, beliefs), self.evidence.trust, priors)


def fitted_evidence(
    rows: Rows, layout: Layout, units: np.ndarray, size: int | None, random: np.random.RandomState
) -> tuple[Evidence, int]:
    """With its number of components a class, which `size` may fix. A unit's rows are held out together."""
    judge = _Judge(rows, layout, units, random)
    best, (least, trust) = size or 1, judge.loss_and_trust(size or 1)
    most = min(np.bincount(rows.classes).max() / ROWS_A_COMPONENT, _MOST_COMPONENTS / layout.classes)
    for larger in () if size else _SIZES[1:]:
        if larger > min(most, 4 * best):
            break
        loss, its_trust = judge.loss_and_trust(larger)
        if loss < _WORTH_IT * least:
            best, least, trust = larger, loss, its_trust
    return replace(_fitted(rows, layout, best, random), trust=trust), best


def _fitted(rows: Rows, layout: Layout, size: int, random: np.random.RandomState) -> Evidence:
    mixture = fitted_mixture(rows, layout, size, random)
    return Evidence(mixture, Discriminant.fitted(rows, layout), _EVEN_TRUST, list(layout.free))


class _Judge:
    """Tries the models on held-out rows, with few of the priced columns, with more, and with all."""

    def __init__(self, rows: Rows, layout: Layout, units: np.ndarray, random: np.random.RandomState) -> None:
        self._rows, self._layout, self._random = rows, layout, random
        units = np.unique(units, return_inverse=True)[1]
        folds = random.permutation(units.max() + 1)[units] % _FOLDS
        tests = [folds == fold for fold in range(1 if len(units) >= _FOLDS * _ENOUGH_HELD_OUT else _FOLDS)]
        self._tests = [one for one in tests if one.any() and len(set(rows.classes[~one])) == layout.classes]
        priced = np.setdiff1d(np.arange(len(layout.starts) - 1), layout.free)
        sizes = np.ceil(np.linspace(0.3, 1, _SUBSETS_JUDGED) ** 2 * len(priced)).astype(int)
        subsets = (tuple(sorted(random.permutation(priced)[:size].tolist())) for size in sizes)
        self._subsets = list(dict.fromkeys(subsets))

    def loss_and_trust(self, size: int) -> tuple[float, np.ndarray]:
        """The least log loss that a blend of the two models has, and that blend."""
        if not self._tests:
            return 0.0, _EVEN_TRUST
        rows, parts, places = self._rows, [], []
        for test in self._tests:
            seen = _fitted(rows.take(~test), self._layout, size, self._random).observed(rows.statistics[test])
            parts += [seen.log_likelihoods(bought, seen.beliefs(bought)) for bought in self._subsets]
            places += [np.flatnonzero(test)] * len(self._subsets)
        logs, judged = np.concatenate(parts, axis=2), np.concatenate(places)
        truth = (rows.classes[judged], np.arange(len(judged)))
        weights, priors = rows.weights[judged] / len(self._subsets), np.bincount(rows.classes, rows.weights)

        def loss(trust: np.ndarray) -> tuple[float, np.ndarray]:
            """With a pull towards even trust, for where the rows are few or never in doubt."""
            posteriors, away = _posteriors(logs, trust, priors), trust - _EVEN_TRUST
            value = away @ away - weights @ np.log(posteriors[truth] + 1e-300)
            posteriors[truth] -= 1
            return value, 2 * away + (logs * posteriors).sum(axis=1) @ weights

        best = minimize(loss, _EVEN_TRUST, jac=True, method="L-BFGS-B", bounds=[(0, 2)] * 2, tol=1e-6)
        return float(best.fun), best.x


def _posteriors(logs: Sequence[np.ndarray] | np.ndarray, trust: np.ndarray, priors: np.ndarray) -> np.ndarray:
    joint = trust[0] * logs[0] + trust[1] * logs[1] + np.log(priors)[:, None]
    joint = np.exp(joint - joint.max(axis=0))
    return joint / joint.sum(axis=0)
