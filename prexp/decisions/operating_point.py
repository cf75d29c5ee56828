"""Rules that reach a promised operating point, by a threshold that is fitted on held-out training rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.core.prediction import REJECT, Prediction, leads
from prexp.decisions.costs import Costs
from prexp.decisions.rule import Decisions, HeldOut, Rule

_ROUNDING = 1e-9


class Threshold(NamedTuple):
    """Rows at or above its level are flagged, or accepted."""

    level: float
    is_assured: bool  # False: the held-out rows were too few, or too mixed, to promise the value


class _Ranking(NamedTuple):
    """At each distinct score, from the highest down: the weight of the rows at or above it."""

    scores: np.ndarray
    totals: np.ndarray
    one_row: float  # the mean weight

    @classmethod
    def of(cls, scores: np.ndarray, weights: np.ndarray) -> "_Ranking":
        negated, places = np.unique(-scores, return_inverse=True)
        return cls(-negated, np.cumsum(np.bincount(places, weights)), float(weights.mean()))


def _covering(scores: np.ndarray, weights: np.ndarray, share: float) -> Threshold:
    """The highest level that at least this share of new rows will reach.

    A new row is as likely to take any place among n others, so it passes the k-th with a chance of k/(n+1).
    """
    if not len(scores):
        return Threshold(-math.inf, False)
    ranking = _Ranking.of(scores, weights)
    enough = ranking.totals >= share * (ranking.totals[-1] + ranking.one_row) - _ROUNDING
    if not enough.any():
        return Threshold(float(ranking.scores[-1]), False)
    return Threshold(float(ranking.scores[enough.argmax()]), True)


def _sparing(scores: np.ndarray, weights: np.ndarray, share: float) -> Threshold:
    """The lowest level that at most this share of new rows will reach."""
    negated = _covering(-scores, weights, 1 - share)
    return Threshold(math.nextafter(-negated.level, math.inf), negated.is_assured)


def _pure(scores: np.ndarray, wrong: np.ndarray, weights: np.ndarray, share: float) -> Threshold:
    """The lowest level above which at most this share of the rows are wrong.

    One more wrong row is counted than was seen, since the level is picked where the rows happen to look good.
    """
    ranking, errors = _Ranking.of(scores, weights), _Ranking.of(scores, weights * wrong).totals
    for unseen in (ranking.one_row, 0):
        pure = np.flatnonzero(errors + unseen <= share * (ranking.totals + unseen) + _ROUNDING)
        if len(pure):
            return Threshold(float(ranking.scores[pure[-1]]), unseen > 0)
    return Threshold(math.inf, False)


class Aim(NamedTuple):
    """What a target's metric asks of a threshold."""

    # From the rows' scores, whether each is positive or right, their weights, and the value that is asked.
    threshold: Callable[[np.ndarray, np.ndarray, np.ndarray, float], Threshold]
    price: str  # the metric that pays for it, and so ranks the jobs
    is_floor: bool = True  # False: the value is the most that is allowed


def _for_recall(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray, value: float) -> Threshold:
    return _covering(scores[positive], weights[positive], value)


def _for_false_alarms(
    scores: np.ndarray, positive: np.ndarray, weights: np.ndarray, value: float
) -> Threshold:
    return _sparing(scores[~positive], weights[~positive], value)


def _for_specificity(
    scores: np.ndarray, positive: np.ndarray, weights: np.ndarray, value: float
) -> Threshold:
    return _for_false_alarms(scores, positive, weights, 1 - value)


def _for_precision(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray, value: float) -> Threshold:
    return _pure(scores, ~positive, weights, 1 - value)


def _for_flagged(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray, value: float) -> Threshold:
    return _sparing(scores, weights, value)


def _for_errors(scores: np.ndarray, right: np.ndarray, weights: np.ndarray, value: float) -> Threshold:
    return _pure(scores, ~right, weights, value)


AIMS = {
    "recall": Aim(_for_recall, "specificity"),
    "sensitivity": Aim(_for_recall, "specificity"),
    "specificity": Aim(_for_specificity, "recall"),
    "false_positive_rate": Aim(_for_false_alarms, "recall", is_floor=False),
    "precision": Aim(_for_precision, "recall"),
    "flagged": Aim(_for_flagged, "recall", is_floor=False),
    "accepted_error": Aim(_for_errors, "reject_rate", is_floor=False),
}


@dataclass(frozen=True, kw_only=True)
class TargetRule(Rule):
    """Costs are charged, and decide nothing."""

    metric: str
    value: float

    @property
    def needs_fit(self) -> bool:
        return True

    def fit(self, held_out: HeldOut) -> dict[str, object]:
        scores, classes = self._ranked(held_out.prediction)
        weights = np.ones(len(scores)) if held_out.weights is None else held_out.weights
        refused = held_out.prediction.refused
        # No threshold has a say in a row that is refused.
        kept = slice(None) if refused is None or refused.all() else ~refused
        threshold = AIMS[self.metric].threshold(
            scores[kept], (held_out.truth == classes)[kept], weights[kept], self.value
        )
        shown = expit(threshold.level) if held_out.prediction.kind == "posterior" else threshold.level
        return {
            "level": threshold.level,
            "threshold": float(f"{shown:.8g}"),
            "is_assured": threshold.is_assured,
        }

    def _ranked(self, prediction: Prediction) -> tuple[np.ndarray, np.ndarray]:
        """Each row's score, and the class that it is given if that reaches the threshold."""
        raise NotImplementedError

    @staticmethod
    def _evidence(prediction: Prediction, classes: np.ndarray) -> np.ndarray:
        """For each row's class: its lead, or its log odds, which still differ where posteriors round to 1."""
        if prediction.kind == "hard":
            raise UsageError(
                "decision=target needs scores to put a threshold on, and this classifier gives only "
                "decisions. Choose one with predict_proba or decision_function."
            )
        scores = prediction.scores
        own = np.arange(scores.shape[1]) == classes[:, None]
        if prediction.kind != "posterior":
            return leads(scores)[own]
        logs = np.log(np.maximum([scores[own], np.where(own, 0, scores).sum(axis=1)], np.finfo(float).tiny))
        return (logs[0] - logs[1]).round(9)  # or the noise of the sum would part equal votes

    @staticmethod
    def _thresholds(prediction: Prediction) -> np.ndarray:
        return np.array([facts["level"] for facts in prediction.facts])[prediction.splits]


@dataclass(frozen=True, kw_only=True)
class Flagging(TargetRule):
    """Of two classes, it decides the positive one from a threshold on."""

    positive: int

    def _ranked(self, prediction: Prediction) -> tuple[np.ndarray, np.ndarray]:
        classes = np.full(len(prediction.rows), self.positive)
        return self._evidence(prediction, classes), classes

    def _decide(self, prediction: Prediction) -> Decisions:
        scores, thresholds = self._ranked(prediction)[0], self._thresholds(prediction)
        decided = np.where(scores >= thresholds, self.positive, 1 - self.positive)
        distances = np.abs(scores - np.clip(thresholds, scores.min(), scores.max()))
        return Decisions(prediction.scores, decided, decided, distances)


class Abstaining(TargetRule):
    """It decides the likeliest class, and rejects where that one's score is below a threshold."""

    @property
    def can_reject(self) -> bool:
        return True

    def _ranked(self, prediction: Prediction) -> tuple[np.ndarray, np.ndarray]:
        classes = prediction.scores.argmax(axis=1)
        return self._evidence(prediction, classes), classes

    def _decide(self, prediction: Prediction) -> Decisions:
        confidence, best = self._ranked(prediction)
        final = np.where(confidence >= self._thresholds(prediction), best, REJECT)
        return Decisions(prediction.scores, final, best, confidence)


def target_rule(decision: schema.Decision, costs: Costs, positive: int | None) -> TargetRule:
    assert decision.metric is not None and decision.value is not None
    if decision.metric == "accepted_error":
        return Abstaining(decision.rule, costs, metric=decision.metric, value=decision.value)
    if positive is None:
        raise UsageError(
            f"decision.metric={decision.metric} is for two classes, and the data has {len(costs.matrix)}. "
            "For more, use decision.metric=accepted_error."
        )
    if costs.reject is not None:
        raise UsageError(
            f"A target {decision.metric} rejects no row, so cost.reject would have no effect. Remove it."
        )
    return Flagging(decision.rule, costs, metric=decision.metric, value=decision.value, positive=positive)
