"""What fitted models say about held-out rows, before any decision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

ScoreKind = Literal["posterior", "discriminant", "hard", "value", "cluster"]
REJECT = -1
# Among the facts of a split: the prediction of its inner models, for a rule that must be fitted.
HELD_OUT = "held_out"
# Among a prediction's own decisions: the estimator of that split left the decision to its scores.
BY_SCORES = -2
# The arrays with an entry for each row that a prediction may lack, and the entry that means the same.
_PER_ROW = {"own_decisions": BY_SCORES, "refused": False, "bought": 1, "rows_pooled": 1, "times_bought": 1}


@dataclass(frozen=True)
class Prediction:
    """The scores of one or more splits, one after the other."""

    rows: np.ndarray
    sizes: np.ndarray  # how many of the rows each split has
    scores: np.ndarray  # a column for each class or label; one column for values and clusters
    kind: ScoreKind
    baselines: np.ndarray  # a row for each split: the training part's class shares, or its mean target
    facts: tuple[dict[str, Any], ...]  # for each split, what only its fitted model knew
    training: "Prediction | None" = None  # the same for the training rows, where a metric needs it
    probe: "Prediction | None" = None  # the first split's model on a grid of inputs, for a picture
    shuffled: tuple["Prediction", ...] = ()  # the same rows again, each time with one column shuffled
    # What the estimator's `predict` gave, where that may differ from its scores.
    own_decisions: np.ndarray | None = None
    # Each row's values of the columns that costs name. They are added when it is to be decided.
    amounts: Mapping[str, np.ndarray] = field(default_factory=dict)
    # Where the learner can refuse a row, as a grammar does: whether it did. Every rule rejects those.
    refused: np.ndarray | None = None
    # Where the learner chooses its columns: for each row and input, the turn in which it was bought, or 0.
    bought: np.ndarray | None = None
    rows_pooled: np.ndarray | None = None  # where a row stands for a group: how many rows that has
    times_bought: np.ndarray | None = None  # and with `bought`, for how many of those each input was

    @cached_property
    def splits(self) -> np.ndarray:
        """The split of each row."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def slices(self) -> list[slice]:
        ends = np.cumsum(self.sizes).tolist()
        return [slice(end - size, end) for end, size in zip(ends, self.sizes.tolist(), strict=True)]

    def split_means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.splits, values, len(self.sizes)) / self.sizes

    @property
    def training_shares(self) -> np.ndarray:
        """The mean over the splits. One split's alone would run against its own test rows."""
        return self.baselines.mean(axis=0)

    def under_priors(self, priors: np.ndarray) -> np.ndarray:
        """The posteriors, had each training part had these shares of the classes."""
        trained = self.baselines
        ratios = np.divide(priors, trained, np.zeros_like(trained), where=trained > 0)
        weighted = self.scores * ratios[self.splits]
        # A row whose every possible class has been given a prior of 0 is left with the priors alone.
        weighted[~weighted.any(axis=1)] = priors
        return weighted / weighted.sum(axis=1, keepdims=True)

    def take(self, chosen: np.ndarray) -> "Prediction":
        """The rows where `chosen` is true. A split that has none of them is left out."""
        sizes = np.bincount(self.splits[chosen], minlength=len(self.sizes))
        kept = np.flatnonzero(sizes)
        return Prediction(
            self.rows[chosen],
            sizes[kept],
            self.scores[chosen],
            self.kind,
            self.baselines[kept],
            tuple(self.facts[split] for split in kept),
            amounts={name: values[chosen] for name, values in self.amounts.items()},
            **self._per_row(chosen),
        )

    def _per_row(self, chosen: np.ndarray) -> dict[str, Any]:
        return {name: values[chosen] for name in _PER_ROW if (values := getattr(self, name)) is not None}

    def pooled(self, groups: np.ndarray) -> "Prediction":
        """A row for each group of each split, with the mean scores. A group's first row stands for it.

        A row that was refused has no say, and a group is refused if all its rows were. A group bought a
        column in the earliest turn in which any of its rows did.
        """
        keys = self.splits * (int(groups.max(initial=0)) + 1) + groups
        _, firsts, places, counts = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        refused, has_say = None, np.ones(len(places), bool)
        if self.refused is not None:
            refused = np.bincount(places, self.refused) == counts
            has_say = refused[places] | ~self.refused
        sums = np.column_stack([np.bincount(places, column * has_say) for column in self.scores.T])
        bought, times_bought = None, None
        if self.bought is not None:
            times_bought = np.zeros((len(counts), self.bought.shape[1]), int)
            np.add.at(times_bought, places, self.bought > 0)
            bought = np.where(times_bought > 0, self.bought.max(initial=0), 0)
            np.minimum.at(bought, places, np.where(self.bought > 0, self.bought, bought[places]))
        sizes = np.bincount(self.splits[firsts], minlength=len(self.sizes))
        return replace(
            self,
            rows=self.rows[firsts],
            sizes=sizes,
            scores=sums / np.bincount(places, has_say)[:, None],
            own_decisions=None,
            refused=refused,
            bought=bought,
            rows_pooled=counts,
            times_bought=times_bought,
        )

    def by_groups(self, groups: np.ndarray) -> "Prediction":
        """Of one split: the same rows, each with what `pooled` gives for its group."""
        pooled, places = self.pooled(groups), np.unique(groups, return_inverse=True)[1]
        return replace(self, scores=pooled.scores[places], own_decisions=None, **pooled._per_row(places))

    def label(self, column: int) -> "Prediction":
        """One label of a multi-label prediction, as a prediction of the classes absent and present."""
        return replace(
            self,
            scores=absent_and_present(self.scores[:, column], self.kind),
            baselines=absent_and_present(self.baselines[:, column], "posterior"),
            training=None,
            own_decisions=None if self.own_decisions is None else self.own_decisions[:, column],
        )


def absent_and_present(score: np.ndarray, kind: ScoreKind) -> np.ndarray:
    """A label's score as the scores of two classes."""
    return np.column_stack([-score / 2, score / 2] if kind == "discriminant" else [1 - score, score])


def leads(discriminants: np.ndarray) -> np.ndarray:
    """Each class's lead over the best other. Unlike a discriminant, it can be compared from row to row."""
    second, first = np.split(np.partition(discriminants, -2, axis=1)[:, -2:], 2, axis=1)
    return discriminants - np.where(discriminants == first, second, first)


def joined(parts: Sequence[Prediction]) -> Prediction:
    if len(parts) == 1:
        return parts[0]
    training = [part.training for part in parts if part.training]
    return Prediction(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.sizes for part in parts]),
        np.concatenate([part.scores for part in parts]),
        parts[0].kind,
        np.concatenate([part.baselines for part in parts]),
        tuple(facts for part in parts for facts in part.facts),
        joined(training) if training else None,
        parts[0].probe,
        tuple(map(joined, zip(*(part.shuffled for part in parts), strict=True))),
        **{name: _joined_rows(parts, name) for name in _PER_ROW},
    )


def _joined_rows(parts: Sequence[Prediction], name: str) -> Any:
    each = [getattr(part, name) for part in parts]
    some = next((values for values in each if values is not None), None)
    if some is None:
        return None
    return np.concatenate(
        [
            np.full((len(part.rows), *some.shape[1:]), _PER_ROW[name]) if values is None else values
            for part, values in zip(parts, each, strict=True)
        ]
    )
