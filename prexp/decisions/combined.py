"""Rules that are made of several: one for each label, or one for each candidate of a selection."""

from dataclasses import dataclass

import numpy as np

from prexp.core.prediction import Prediction
from prexp.decisions.costs import Costs
from prexp.decisions.rule import Decisions, HeldOut, Rule


@dataclass(frozen=True)
class _Combined:
    rules: "tuple[AnyRule, ...]"

    @property
    def needs_posteriors(self) -> bool:
        return any(rule.needs_posteriors for rule in self.rules)

    @property
    def can_reject(self) -> bool:
        return any(rule.can_reject for rule in self.rules)

    @property
    def needs_fit(self) -> bool:
        return self.rules[0].needs_fit

    def fit(self, held_out: HeldOut) -> dict[str, object]:
        return self.rules[0].fit(held_out)  # a grid cannot change a target


class PerLabel(_Combined):
    """Each label of multi-label data is a problem of two classes, absent and present."""

    @property
    def all_costs(self) -> tuple[Costs, ...]:
        return tuple(costs for rule in self.rules for costs in rule.all_costs)

    def decide(self, prediction: Prediction) -> Decisions:
        """With a column for each label. A score is that of the label's presence."""
        each = [rule.decide(prediction.label(column)) for column, rule in enumerate(self.rules)]
        of_presence = [decisions._replace(scores=decisions.scores[:, 1]) for decisions in each]
        return Decisions(*map(np.column_stack, zip(*of_presence, strict=True)))


class PerSplit(_Combined):
    """Each split is decided by the rule of the candidate that was chosen in it."""

    @property
    def all_costs(self) -> tuple[Costs, ...]:
        return self.rules[0].all_costs  # a grid cannot change them

    def decide(self, prediction: Prediction) -> Decisions:
        choices = np.array([facts.get("choice", 0) for facts in prediction.facts])[prediction.splits]
        first, *others = np.unique(choices)
        merged = [part.copy() for part in self.rules[first].decide(prediction)]
        for choice in others:
            for whole, part in zip(merged, self.rules[choice].decide(prediction), strict=True):
                whole[choices == choice] = part[choices == choice]
        return Decisions(*merged)


AnyRule = Rule | PerLabel | PerSplit
