"""Turns scores into posteriors, or bent posteriors into true ones."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, softmax

from prexp.core import schema
from prexp.core.prediction import ScoreKind, absent_and_present, leads
from prexp.fitting.monotone_map import MonotoneMap

_LEAST_POSTERIOR = 1e-12


@dataclass
class Calibrator:
    config: schema.Calibration
    kind: ScoreKind  # of the scores that it is given
    exclusive: bool  # the columns are classes, whose posteriors sum to 1; else they are labels

    needs_fit: ClassVar[bool] = True
    # The user has asked for these posteriors, so they decide even where the estimator's `predict` could.
    overrules_predict: ClassVar[bool] = True

    def fit(self, scores: np.ndarray, members: np.ndarray, weights: np.ndarray | None = None) -> None:
        """On scores of rows that their models did not see."""

    def posteriors(self, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    @property
    def changes_scores(self) -> bool:
        return True

    @classmethod
    def has_seen_enough(cls, members: np.ndarray) -> bool:
        """Whether these held-out rows make the remaining inner folds needless."""
        return False

    def _discriminants(self, scores: np.ndarray) -> np.ndarray:
        if self.kind != "posterior":
            return scores
        logs = np.log(np.maximum(scores, _LEAST_POSTERIOR))
        return logs if self.exclusive else logs - np.log(np.maximum(1 - scores, _LEAST_POSTERIOR))


class Softmax(Calibrator):
    needs_fit = False

    def posteriors(self, scores: np.ndarray) -> np.ndarray:
        scaled = self.config.gamma * self._discriminants(scores)
        return softmax(scaled, axis=1) if self.exclusive else expit(scaled)


class EachColumn(Calibrator):
    """Maps a class by its lead over the best other class, and a label by its score."""

    def fit(self, scores: np.ndarray, members: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.maps = [
            self._fit_one(*column, weights) for column in zip(self._margins(scores).T, members.T, strict=True)
        ]

    def posteriors(self, scores: np.ndarray) -> np.ndarray:
        columns = zip(self._margins(scores).T, self.maps, strict=True)
        posteriors = np.column_stack([self._apply_one(*column) for column in columns])
        if not self.exclusive:
            return posteriors
        posteriors[~posteriors.any(axis=1)] = 1
        return posteriors / posteriors.sum(axis=1, keepdims=True)

    def _margins(self, scores: np.ndarray) -> np.ndarray:
        scores = self._discriminants(scores)
        return leads(scores) if self.exclusive else scores

    def _fit_one(self, margins: np.ndarray, members: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        raise NotImplementedError

    def _apply_one(self, margins: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Sigmoid(EachColumn):
    def _fit_one(self, margins: np.ndarray, members: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Slope and intercept by Platt's method, whose targets stop short of 0 and 1."""
        from scipy.optimize import minimize

        inside = np.count_nonzero(members)
        targets = np.where(members, (inside + 1) / (inside + 2), 1 / (len(members) - inside + 2))
        spread = np.abs(margins).mean() or 1.0
        scaled = margins / spread

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            logits = line[0] * scaled + line[1]
            errors = expit(logits) - targets
            gradient = np.array(
                [np.average(errors * scaled, weights=weights), np.average(errors, weights=weights)]
            )
            return np.average(np.logaddexp(0, logits) - targets * logits, weights=weights), gradient

        fitted = minimize(loss, [0, 0], jac=True, method="L-BFGS-B", options={"ftol": 1e-13, "gtol": 1e-9})
        return fitted.x / [spread, 1]

    def _apply_one(self, margins: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return expit(np.polyval(fitted, margins))


class Isotonic(EachColumn):
    def _fit_one(self, margins: np.ndarray, members: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        from sklearn.isotonic import IsotonicRegression

        steps = IsotonicRegression().fit(margins, members.astype(float), weights)
        return np.array([steps.X_thresholds_, steps.y_thresholds_])

    def _apply_one(self, margins: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return np.interp(margins, *fitted)


class Automatic(Calibrator):
    """A monotone map for all the classes, or one for each label. It leaves posteriors that are true."""

    overrules_predict = False
    _ENOUGH_ROWS, _ENOUGH_OF_A_CLASS = 1000, 100

    @classmethod
    def has_seen_enough(cls, members: np.ndarray) -> bool:
        return len(members) >= cls._ENOUGH_ROWS and members.sum(axis=0).min() >= cls._ENOUGH_OF_A_CLASS

    def fit(self, scores: np.ndarray, members: np.ndarray, weights: np.ndarray | None = None) -> None:
        truths = [members.argmax(axis=1)] if self.exclusive else members.T.astype(int)
        self.maps = [
            MonotoneMap.if_needed(problem, truth, self.kind == "posterior", weights)
            for problem, truth in zip(self._problems(scores), truths, strict=True)
        ]

    def posteriors(self, scores: np.ndarray) -> np.ndarray:
        pairs = zip(self._problems(scores), self.maps, strict=True)
        mapped = [fitted(problem) if fitted else problem for problem, fitted in pairs]
        return mapped[0] if self.exclusive else np.column_stack([pair[:, 1] for pair in mapped])

    @property
    def changes_scores(self) -> bool:
        return any(self.maps)

    def _problems(self, scores: np.ndarray) -> list[np.ndarray]:
        """Each with a column for each of its classes."""
        return [scores] if self.exclusive else [absent_and_present(column, self.kind) for column in scores.T]


CALIBRATORS: dict[str, type[Calibrator]] = {
    "auto": Automatic,
    "sigmoid": Sigmoid,
    "isotonic": Isotonic,
    "softmax": Softmax,
}
