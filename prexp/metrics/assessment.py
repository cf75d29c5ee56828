"""A prediction beside the truth, with all that several metrics and plots have use for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from prexp.core.dataset import Dataset
from prexp.core.digests import digest
from prexp.core.memo import Memo
from prexp.core.prediction import REJECT, Prediction, leads
from prexp.decisions import AnyRule, Costs, Decisions
from prexp.metrics import counts
from prexp.metrics.curves import RankedScores, at_one_prior, has_every_class
from prexp.metrics.influence import shares_of
from prexp.metrics.measure import Measure, mean_of_rows

T = TypeVar("T")
REJECTED = "(rejected)"
_MOST_MISTAKES_PRICED = 8


@dataclass
class Assessment:
    """As it stands, that of values or clusters."""

    dataset: Dataset
    prediction: Prediction
    memo: Memo
    rule: AnyRule | None = None
    positive: int | None = None  # of two classes
    vc_dimension: int | None = None  # where the user has given it
    _computed: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def truth(self) -> np.ndarray:
        return self.dataset.targets[self.prediction.rows]

    @property
    def values(self) -> np.ndarray:
        return self.prediction.scores[:, 0]

    @property
    def groups(self) -> np.ndarray | None:
        return None if self.dataset.groups is None else self.dataset.groups[self.prediction.rows]

    @cached_property
    def weights(self) -> np.ndarray | None:
        return self.weights_of(self.prediction)

    def weights_of(self, prediction: Prediction) -> np.ndarray | None:
        return None if self.dataset.weights is None else self.dataset.weights[prediction.rows]

    @cached_property
    def shares(self) -> np.ndarray:
        """Each row's share of all the weight."""
        return shares_of(self.weights, len(self.truth))

    def mean(self, values: np.ndarray) -> Measure:
        """The weighted mean over the rows."""
        return mean_of_rows(values, self.prediction, self.weights)

    def once(self, compute: Callable[[Self], T]) -> T:
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        return self._computed[compute]

    def truth_and_decisions(self) -> tuple[np.ndarray, np.ndarray]:
        """As a user's metric gets them."""
        return self.truth, self.values

    def truth_and_scores(self) -> tuple[np.ndarray, np.ndarray]:
        return self.truth, self.values


class DecisionAssessment(Assessment):
    """What classes and labels have in common. A column is one class against the rest, or one label."""

    rule: AnyRule

    @cached_property
    def decisions(self) -> Decisions:
        return self.rule.decide(self.prediction)

    @property
    def final(self) -> np.ndarray:
        """Each row's decision, or REJECT."""
        return self.decisions.final

    @cached_property
    def can_reject(self) -> bool:
        return self.rule.can_reject or self.prediction.refused is not None

    @cached_property
    def members(self) -> np.ndarray:
        """For each column, whether each row belongs to it."""
        return members_of(self.truth, len(self.dataset.classes))

    @cached_property
    def evidence(self) -> np.ndarray:
        """For each column, what ranks the rows."""
        return self.decisions.scores

    @cached_property
    def scores_key(self) -> str:
        """Jobs that differ only in costs have the same scores, and so the same curves."""
        parts = (
            self.decisions.scores,
            self.truth,
            self.weights,
            self.prediction.sizes,
            self.prediction.baselines,
        )
        return digest(*parts, self.prediction.kind, self.dataset.classes, self.positive)

    @cached_property
    def ranked(self) -> RankedScores:
        return self.memo.get(
            ("ranked", self.scores_key),
            lambda: RankedScores.of(
                self.comparable_evidence, self.members, self.prediction.slices, self.weights
            ),
        )

    @cached_property
    def comparable_evidence(self) -> np.ndarray:
        """Where the rows of all splits are ranked at once, the splits' priors must not rank them."""
        if self.prediction.kind != "posterior" or has_every_class(self.members, self.prediction.slices):
            return self.evidence
        return at_one_prior(self.prediction.scores, self._under_one_prior())

    def _under_one_prior(self) -> np.ndarray:
        raise NotImplementedError

    @cached_property
    def tallies(self) -> counts.Tallies:
        raise NotImplementedError

    def outcome_tallies(self, factors: np.ndarray) -> counts.Tallies:
        """What each outcome adds to the tallies, summed over the columns with a factor for each."""
        raise NotImplementedError

    def to_rows(self, values: np.ndarray) -> np.ndarray:
        """From a value for each outcome to each row's value, times its weight."""
        of_rows = values[self._outcome_of_row]
        return of_rows if self.weights is None else of_rows * self.weights

    @cached_property
    def _outcome_of_row(self) -> np.ndarray:
        """An outcome is a truth with a decision. Unless many rows share one, each row has its own."""
        return np.arange(len(self.truth))

    @cached_property
    def spending(self) -> np.ndarray:
        """What was paid for each row's columns."""
        prices = self.rule.all_costs[0].prices
        return prices.spending(self.prediction) if prices else np.zeros(len(self.truth))

    @cached_property
    def charges(self) -> np.ndarray:
        """What each row's decision costs, with what was bought for it."""
        raise NotImplementedError

    @cached_property
    def worst_charges(self) -> np.ndarray:
        """What each row would cost under its dearest mistake."""
        raise NotImplementedError

    @cached_property
    def constant_charges(self) -> np.ndarray:
        """What each row would cost under the best decision that the training targets alone suggest.

        That decision buys no column.
        """
        raise NotImplementedError


class ClassAssessment(DecisionAssessment):
    @property
    def costs(self) -> Costs:
        return self.rule.all_costs[0]

    @cached_property
    def evidence(self) -> np.ndarray:
        scores = self.decisions.scores
        return leads(scores) if self.prediction.kind == "discriminant" else scores

    def _under_one_prior(self) -> np.ndarray:
        return self.prediction.under_priors(self.prediction.training_shares)

    @cached_property
    def tallies(self) -> counts.Tallies:
        return counts.tally(self.truth, self.final, self.prediction, self.weights)

    def outcome_tallies(self, factors: np.ndarray) -> counts.Tallies:
        truth, place = np.divmod(np.flatnonzero(self._cells_seen), len(factors) + 1)
        return counts.of_each_row(truth, place + REJECT, factors)

    @cached_property
    def _cells(self) -> np.ndarray:
        """Each row's cell of a confusion matrix whose first column is that of the rejects."""
        return self.truth.astype(int) * (len(self.dataset.classes) + 1) + (self.final - REJECT)

    @cached_property
    def _cells_seen(self) -> np.ndarray:
        return np.bincount(self._cells) > 0

    @cached_property
    def _outcome_of_row(self) -> np.ndarray:
        return (np.cumsum(self._cells_seen) - 1)[self._cells]

    @cached_property
    def worst_charges(self) -> np.ndarray:
        if self.costs.are_plain:
            return np.ones(len(self.truth))
        classes, worst = len(self.dataset.classes), self.charges
        for shift in range(1, min(classes, _MOST_MISTAKES_PRICED + 1)):
            mistakes = (self.truth + shift) % classes
            charges = self.costs.charges(self.truth, mistakes, self.prediction, self.weights)
            worst = np.maximum(worst, charges + self.spending)
        return worst

    @cached_property
    def charges(self) -> np.ndarray:
        return self.costs.charges(self.truth, self.final, self.prediction, self.weights) + self.spending

    @cached_property
    def constant_charges(self) -> np.ndarray:
        return self.costs.constant_charges(self.truth, self.prediction, self.weights)

    def truth_and_decisions(self) -> tuple[np.ndarray, np.ndarray]:
        names = np.array([*self.dataset.classes, REJECTED])
        return names[self.truth], names[self.decisions.final]

    def truth_and_scores(self) -> tuple[np.ndarray, np.ndarray]:
        if self.positive is None:
            return self.truth, self.evidence
        return (self.truth == self.positive).astype(int), self.evidence[:, self.positive]


class LabelAssessment(DecisionAssessment):
    @cached_property
    def _labels(self) -> list[Prediction]:
        return [self.prediction.label(column) for column in range(len(self.dataset.classes))]

    def _under_one_prior(self) -> np.ndarray:
        return np.column_stack([label.under_priors(label.training_shares)[:, 1] for label in self._labels])

    @cached_property
    def tallies(self) -> counts.Tallies:
        columns = zip(self.truth.T, self.final.T, self._labels, strict=True)
        return counts.Tallies.of_last_classes([counts.tally(*column, self.weights) for column in columns])

    def outcome_tallies(self, factors: np.ndarray) -> counts.Tallies:
        return counts.of_each_labelled_row(self.truth, self.final, factors)

    @cached_property
    def worst_charges(self) -> np.ndarray:
        columns = zip(self.rule.all_costs, self.truth.T, strict=True)
        mistakes = [
            costs.charges(truth, 1 - truth, self.prediction, self.weights) for costs, truth in columns
        ]
        return np.maximum(np.mean(mistakes, axis=0) + self.spending, self.charges)

    @cached_property
    def label_charges(self) -> np.ndarray:
        columns = zip(self.rule.all_costs, self.truth.T, self.decisions.final.T, strict=True)
        return np.column_stack(
            [costs.charges(truth, final, self.prediction, self.weights) for costs, truth, final in columns]
        )

    @cached_property
    def charges(self) -> np.ndarray:
        return self.label_charges.mean(axis=1) + self.spending

    @cached_property
    def constant_charges(self) -> np.ndarray:
        columns = zip(self.rule.all_costs, self.truth.T, self._labels, strict=True)
        return np.mean(
            [costs.constant_charges(truth, label, self.weights) for costs, truth, label in columns], axis=0
        )

    def truth_and_decisions(self) -> tuple[np.ndarray, np.ndarray]:
        return self.truth, (self.decisions.final == 1).astype(int)

    def truth_and_scores(self) -> tuple[np.ndarray, np.ndarray]:
        return self.truth, self.evidence


def members_of(targets: np.ndarray, columns: int) -> np.ndarray:
    """From class codes, or from a 0/1 column for each label."""
    return targets[:, None] == np.arange(columns) if targets.ndim == 1 else targets == 1
