"""The map from scores to posteriors that calibration=auto fits. docs/methods.md has its formula."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from prexp.core.prediction import leads

_LEAST_POSTERIOR = 1e-12
_MOST_CELLS = 1 << 20
_FEWEST_ROWS = 4000
# Weights of the squared coefficients, in rows. The first only makes the optimum unique.
_SLOPE_PENALTY, _OFFSET_PENALTY = 0.001, 1.0


@dataclass
class MonotoneMap:
    """A soft-max over some rising functions of each class's score, its prior, and an offset of its own."""

    of_posteriors: bool
    present: np.ndarray  # the classes that it was fitted on; the others get no posterior
    unit: float  # the usual size of a discriminant's lead
    log_priors: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def if_needed(
        cls, scores: np.ndarray, truth: np.ndarray, of_posteriors: bool, weights: np.ndarray | None = None
    ) -> Self | None:
        """None for posteriors whose log loss it would not lower by more than chance does (Akaike's rule)."""
        rows, shares = _few_enough(scores, truth), np.ones(len(truth))
        if weights is not None:
            # Scaled to sum to the number of equal rows that would tell as much.
            shares = weights * weights[rows].sum() / (weights[rows] ** 2).sum()
        scores, truth, shares = scores[rows], truth[rows], shares[rows]
        present, codes, counts = np.unique(truth, return_inverse=True, return_counts=True)
        unit = float(np.abs(leads(scores)).mean()) or 1.0
        log_priors = np.log(np.bincount(codes, shares))
        log_priors -= log_priors.mean()
        fitted = cls(of_posteriors, present, unit, log_priors, np.empty(0), np.empty(0))
        fitted._fit(scores, codes, counts, shares)
        if not of_posteriors:
            return fitted
        gain = shares @ (_log_losses(scores, truth) - _log_losses(fitted(scores), truth))
        return fitted if gain > len(present) + 1 else None

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        logits = self.offsets + sum(
            slope * term for slope, term in zip(self.slopes, self._terms(scores), strict=True)
        )
        posteriors = np.zeros(scores.shape)
        posteriors[:, self.present] = softmax(logits, axis=1)
        return posteriors

    def _terms(self, scores: np.ndarray) -> list[np.ndarray]:
        """The first alone would be a temperature. The second tames wild scores, and the third suits votes."""
        if self.of_posteriors:
            lead = leads(np.log(np.maximum(scores, np.finfo(float).tiny)))
            terms = [np.log(np.maximum(scores, _LEAST_POSTERIOR)), np.arcsinh(lead), scores]
        else:
            behind_the_best = (scores - scores.max(axis=1, keepdims=True)) / self.unit
            terms = [behind_the_best, np.arcsinh(leads(scores) / self.unit)]
        priors = np.broadcast_to(self.log_priors, (len(scores), len(self.present)))
        return [*(term[:, self.present] for term in terms), priors]

    def _fit(self, scores: np.ndarray, codes: np.ndarray, counts: np.ndarray, shares: np.ndarray) -> None:
        from scipy.optimize import minimize

        # With the classes first, the sums over them run along whole rows of memory.
        terms = np.array([(term - term.mean(axis=1, keepdims=True)).T for term in self._terms(scores)])
        scales = np.maximum(np.sqrt((terms**2).mean(axis=(1, 2))), 0.1)
        flat = (terms / scales[:, None, None]).reshape(len(terms), -1)
        targets, count, rows = _smoothed(codes, counts), len(terms), len(codes)
        weighted_targets = targets * shares
        penalties = np.append(np.full(count, _SLOPE_PENALTY), np.full(len(counts), _OFFSET_PENALTY))

        def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            logits = (coefficients[:count] @ flat).reshape(targets.shape) + coefficients[count:, None]
            logits -= logits.max(axis=0)
            odds = np.exp(logits)
            totals = odds.sum(axis=0)
            errors = odds * (shares / totals) - weighted_targets
            value = (
                np.log(totals) @ shares - np.vdot(weighted_targets, logits) + penalties @ coefficients**2 / 2
            )
            gradient = np.append(flat @ errors.ravel(), errors.sum(axis=1)) + penalties * coefficients
            return value / rows, gradient / rows

        # No score may count against its class. The prior may, as where class weights have overdone it.
        bounds = [(0, None)] * (count - 1) + [(None, None)] * (1 + len(counts))
        options = {"ftol": 1e-10, "gtol": 1e-7, "maxiter": 200}
        coefficients = minimize(
            loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
        self.slopes, self.offsets = coefficients[:count] / scales, coefficients[count:]


def _few_enough(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Rows spread evenly over each class's scores, in an order that does not depend on the file's."""
    step = math.ceil(len(truth) / max(_FEWEST_ROWS, _MOST_CELLS // scores.shape[1]))
    order = np.lexsort((scores[np.arange(len(truth)), truth], truth))
    classes = np.split(order, np.flatnonzero(np.diff(truth[order])) + 1)
    return np.concatenate([rows[min(step, len(rows)) // 2 :: step] for rows in classes])


def _smoothed(codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Classes × rows. As in Platt's method, two rows' worth of doubt keep the posteriors from 0 and 1."""
    classes = len(counts)
    if classes == 1:
        return np.ones((1, len(codes)))
    doubt = (2 / classes / (counts + 2))[codes]
    return np.where(np.arange(classes)[:, None] == codes, 1 - doubt, doubt / (classes - 1))


def _log_losses(posteriors: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(posteriors[np.arange(len(truth)), truth], _LEAST_POSTERIOR))
