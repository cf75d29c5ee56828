"""The decision rules: pure functions from a prediction to decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prexp.core import schema
from prexp.core.errors import UsageError, listing
from prexp.core.prediction import BY_SCORES, REJECT, Prediction
from prexp.decisions.costs import NO_AMOUNTS, TIE, Amounts, Costs, label_order, make_costs
from prexp.decisions.prices import Prices


class Decisions(NamedTuple):
    scores: np.ndarray  # under the rule's priors
    final: np.ndarray  # class codes, or REJECT
    forced: np.ndarray  # what would be decided if rejecting were not allowed
    confidence: np.ndarray  # the rule rejects the rows where this is lowest

    def rejecting(self, refused: np.ndarray | None) -> "Decisions":
        """With the rows rejected that the learner has refused. They are the least confident of all."""
        if refused is None:
            return self
        return self._replace(
            final=np.where(refused, REJECT, self.final),
            confidence=np.where(refused, self.confidence.min() - 1, self.confidence),
        )


class HeldOut(NamedTuple):
    """Rows of a training part, as models that had not seen them scored them."""

    prediction: Prediction
    truth: np.ndarray
    weights: np.ndarray | None


@dataclass(frozen=True)
class Rule:
    method: str
    costs: Costs
    priors: np.ndarray | None = None  # None: those of the training part
    gap: float = 0.0

    @property
    def all_costs(self) -> tuple[Costs, ...]:
        return (self.costs,)

    @property
    def needs_posteriors(self) -> bool:
        return self.priors is not None or (self.method == "bayes" and self.costs.sway_decisions)

    @property
    def can_reject(self) -> bool:
        return self.gap > 0 or self.costs.reject is not None

    @property
    def needs_fit(self) -> bool:
        return False

    def fit(self, held_out: HeldOut) -> dict[str, object]:
        """What it learns from one training part. `decide` finds that among the split's facts."""
        return {}

    def decide(self, prediction: Prediction) -> Decisions:
        return self._decide(prediction).rejecting(prediction.refused)

    def _decide(self, prediction: Prediction) -> Decisions:
        """Where no cost, prior or other rule has a say, the estimator's own `predict` decides."""
        decisions, own = self._by_scores(prediction), prediction.own_decisions
        if own is None or self.method != "bayes" or self.needs_posteriors:
            return decisions
        decided = np.where(own == BY_SCORES, decisions.final, own)
        return decisions._replace(final=decided, forced=decided)

    def _by_scores(self, prediction: Prediction) -> Decisions:
        if prediction.kind != "posterior" and self.needs_posteriors:
            raise UsageError(
                "Costs, priors and rejection apply to posteriors only, and this classifier has none. "
                "Use calibration=auto."
            )
        scores, priors = self._under_priors(prediction)
        if self.method == "bayes" and prediction.kind == "posterior":
            weights = self.costs.class_weights(priors)[prediction.splits]
            choice = self.costs.least_risk(scores, weights, prediction.amounts)
            return Decisions(scores, choice.final, choice.forced, -choice.risk)
        top = scores.max(axis=1)
        noise = TIE * np.maximum(np.abs(top), 1)
        best = np.argmax(scores >= (top - noise)[:, None], axis=1)
        lead = top - np.partition(scores, -2, axis=1)[:, -2]
        return Decisions(scores, np.where(lead < self.gap - noise, REJECT, best), best, lead)

    def _under_priors(self, prediction: Prediction) -> tuple[np.ndarray, np.ndarray]:
        if self.priors is None:
            return prediction.scores, prediction.baselines
        return prediction.under_priors(self.priors), np.broadcast_to(self.priors, prediction.baselines.shape)


def make_rule(
    cost: schema.Cost,
    decision: schema.Decision,
    classes: Sequence[str],
    amounts: Amounts = NO_AMOUNTS,
    prices: Prices | None = None,
) -> Rule:
    costs = make_costs(cost, classes, amounts, prices)
    return Rule(decision.rule, costs, _priors(decision, cost, classes), decision.gap)


def _priors(decision: schema.Decision, cost: schema.Cost, classes: Sequence[str]) -> np.ndarray | None:
    given = decision.priors
    if isinstance(given, str):
        return None if given == "train" else np.full(len(classes), 1 / len(classes))
    labels = list(given) if isinstance(given, dict) else cost.labels or classes
    values = list(given.values()) if isinstance(given, dict) else given
    order = label_order(labels, classes, "decision.priors")
    if len(values) != len(classes) or sum(values) == 0:
        raise UsageError(
            f"decision.priors needs a value for each of {listing(labels, 40)}, in that order and not all 0. "
            f"It has: {listing(values)}."
        )
    priors = np.empty(len(classes))
    priors[order] = values
    return priors / priors.sum()
