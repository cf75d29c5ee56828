"""Turns scores into posteriors."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from prexp.core import schema
from prexp.core.prediction import ScoreKind

_LEAST_POSTERIOR = 1e-12


@dataclass
class Calibrator:
    """Maps each column: a class by its lead over the best other class, a label by its score."""

    config: schema.Calibration
    kind: ScoreKind  # of the scores that it is given
    exclusive: bool  # the columns are classes, whose posteriors sum to 1

    @property
    def needs_fit(self) -> bool:
        return self.config.method != "softmax"

    def fit(self, scores: np.ndarray, members: np.ndarray) -> None:
        """On scores of rows that their models did not see."""
        fit = _isotonic if self.config.method == "isotonic" else _sigmoid
        self.maps = [fit(*column) for column in zip(self._margins(scores).T, members.T, strict=True)]

    def posteriors(self, scores: np.ndarray) -> np.ndarray:
        if not self.needs_fit:
            scaled = self.config.gamma * self._discriminants(scores)
            return softmax(scaled, axis=1) if self.exclusive else expit(scaled)
        columns = [
            np.interp(margins, *fitted)
            if self.config.method == "isotonic"
            else expit(np.polyval(fitted, margins))
            for margins, fitted in zip(self._margins(scores).T, self.maps, strict=True)
        ]
        posteriors = np.column_stack(columns)
        if not self.exclusive:
            return posteriors
        posteriors[~posteriors.any(axis=1)] = 1
        return posteriors / posteriors.sum(axis=1, keepdims=True)

    def _discriminants(self, scores: np.ndarray) -> np.ndarray:
        if self.kind != "posterior":
            return scores
        logs, others = (np.log(np.maximum(share, _LEAST_POSTERIOR)) for share in (scores, 1 - scores))
        return logs if self.exclusive else logs - others

    def _margins(self, scores: np.ndarray) -> np.ndarray:
        scores = self._discriminants(scores)
        return leads(scores) if self.exclusive else scores


def leads(discriminants: np.ndarray) -> np.ndarray:
    """Each class's lead over the best other. Unlike a discriminant, it can be compared from row to row."""
    second, first = np.split(np.partition(discriminants, -2, axis=1)[:, -2:], 2, axis=1)
    return discriminants - np.where(discriminants == first, second, first)


def _sigmoid(margins: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Slope and intercept by Platt's method, whose targets stop short of 0 and 1."""
    from scipy.optimize import minimize

    inside = np.count_nonzero(members)
    targets = np.where(members, (inside + 1) / (inside + 2), 1 / (len(members) - inside + 2))
    spread = np.abs(margins).mean() or 1.0
    scaled = margins / spread

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        logits = line[0] * scaled + line[1]
        errors = expit(logits) - targets
        return np.mean(np.logaddexp(0, logits) - targets * logits), np.array(
            [np.mean(errors * scaled), errors.mean()]
        )

    fitted = minimize(loss, [0, 0], jac=True, method="L-BFGS-B", options={"ftol": 1e-13, "gtol": 1e-9})
    return fitted.x / [spread, 1]


def _isotonic(margins: np.ndarray, members: np.ndarray) -> np.ndarray:
    from sklearn.isotonic import IsotonicRegression

    steps = IsotonicRegression().fit(margins, members.astype(float))
    return np.array([steps.X_thresholds_, steps.y_thresholds_])
