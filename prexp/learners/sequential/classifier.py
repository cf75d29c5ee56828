"""The estimator behind `classifier=sequential`."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError, listing
from prexp.decisions.prices import Stakes
from prexp.learners.answering import AnsweringClassifier, Answers
from prexp.learners.estimator import COUNT, NOT_NEGATIVE, Rows
from prexp.learners.sequential import mixture
from prexp.learners.sequential.columns import coding_of, columns_of
from prexp.learners.sequential.evidence import fitted_evidence
from prexp.learners.sequential.policy import Episodes, Policy, Settings

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_COLUMNS, MOST_CLASSES = 100, 50
_MOST_ROWS, _MOST_EPISODES = 30_000, 10_000
_NUMBERS_AT_ONCE = 20_000_000
_LEAF_ROWS = 50


class Sequential(AnsweringClassifier):
    """Buys a row's columns one at a time, until deciding or rejecting is cheaper than going on.

    Its posteriors are those from the columns that it bought. prexp sets `stakes` from the job's costs;
    without them, every column is free.
    """

    takes_stakes = True
    trusted_posteriors = True  # they are calibrated on held-out rows
    simpler_when_larger = ("min_samples_leaf", "caution")
    _parameter_constraints: ClassVar[dict[str, list[object]]] = {
        "components": [Interval(Integral, 1, 64, closed="both"), None],
        "breadth": [Interval(Integral, 1, 1000, closed="both")],
        "min_samples_leaf": [COUNT, None],
        "caution": [NOT_NEGATIVE],
        "stakes": [Stakes, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        components: int | None = None,
        breadth: int = 10,
        min_samples_leaf: int | None = None,
        caution: float = 1.0,
        stakes: Stakes | None = None,
        random_state: int | None = None,
    ) -> None:
        self.components, self.breadth, self.min_samples_leaf = components, breadth, min_samples_leaf
        self.caution, self.stakes, self.random_state = caution, stakes, random_state

    @property
    def takes(self) -> str:
        return "table"

    def check_inputs(self, inputs: Inputs) -> None:
        assert inputs.frame is not None
        if texts := [name for name, kind in inputs.frame.dtypes.items() if kind == np.dtype(object)]:
            raise UsageError(
                f"classifier=sequential buys numbers, dates and categories, and no text: {listing(texts)}. "
                "Add that to dataset.drop, or to dataset.roles.category."
            )
        if (columns := inputs.frame.shape[1]) > MOST_COLUMNS:
            raise UsageError(
                f"classifier=sequential chooses among at most {MOST_COLUMNS} columns, and this data has "
                f"{columns:,}. Leave some out with dataset.drop."
            )

    def check_classes(self, labels: Sequence[str]) -> None:
        if len(labels) > MOST_CLASSES:
            raise UsageError(
                f"classifier=sequential decides among at most {MOST_CLASSES} classes, and this data has "
                f"{len(labels):,}. Merge some, or choose another classifier."
            )

    def meet_classes(self, labels: Sequence[str], present: Sequence[int]) -> None:
        if self.stakes:
            self.stakes = self.stakes.of_classes(present)

    def fit(
        self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Learns the posteriors from any subset of the columns, and then the policy."""
        self._validate_params()
        check_classification_targets(y)
        table, random = _as_table(X), check_random_state(self.random_state)
        self.classes_, classes = np.unique(np.asarray(y), return_inverse=True)
        weights = np.ones(len(table)) if sample_weight is None else np.asarray(sample_weight, float)
        self.priors_ = np.bincount(classes, weights) / weights.sum()
        self.stakes_ = self.stakes or Stakes(np.zeros(table.shape[1]), 1 - np.eye(len(self.classes_)))
        # The policy is learnt for the classes' shares in use. A class that has none there is kept in mind.
        self.priors_in_use_ = np.maximum(self.stakes_.priors_given(self.priors_), 1e-12)
        self.codings_ = [coding_of(column) for column in columns_of(table)]

        units = np.arange(len(table)) if groups is None else np.asarray(groups)
        chosen, weights = _sample(classes, weights, random)
        table, classes, layout = table.iloc[chosen], classes[chosen], self._layout()
        rows = mixture.Rows(self._statistics(self._codes(table)), classes, weights)
        self.evidence_, self.components_ = fitted_evidence(
            rows, layout, units[chosen], self.components, random
        )

        count = min(len(table), self._rows_at_once())
        weights = weights * (self.priors_in_use_ / self.priors_)[classes]
        leaf_rows = self.min_samples_leaf or max(min(_LEAF_ROWS, count // 5 + 1), math.isqrt(count))
        settings = Settings(self.breadth, leaf_rows, self.caution)
        self.policy_ = Policy.learnt(self._episodes(table[:count]), weights[:count], settings)
        return self

    def answers(self, X: Rows) -> Answers:
        """The posteriors, and as `bought` the turn in which each row got each column, or 0."""
        check_is_fitted(self)
        table, step = _as_table(X), self._rows_at_once()
        parts = [self.policy_.run(self._episodes(table[at : at + step])) for at in range(0, len(table), step)]
        posteriors, turns = map(np.concatenate, zip(*parts, strict=True))
        # Like every classifier's, they are under the training priors. The decision rule applies any others.
        posteriors *= self.priors_ / self.priors_in_use_
        return Answers(posteriors / posteriors.sum(axis=1, keepdims=True), bought=turns)

    def _layout(self) -> mixture.Layout:
        starts = np.cumsum([0, *(coding.statistics(np.zeros(1)).shape[1] for coding in self.codings_)])
        gaussian = starts[:-1][[coding.is_gaussian for coding in self.codings_]]
        free = tuple(np.flatnonzero(self.stakes_.prices == 0).tolist())
        return mixture.Layout(starts, gaussian, len(self.classes_), free)

    def _rows_at_once(self) -> int:
        numbers = len(self.codings_) * len(self.evidence_.mixture.shares)
        return int(np.clip(_NUMBERS_AT_ONCE // numbers, _MOST_EPISODES // 10, _MOST_EPISODES))

    def _codes(self, table: "DataFrame") -> np.ndarray:
        pairs = zip(self.codings_, columns_of(table), strict=True)
        return np.column_stack([coding.codes(column) for coding, column in pairs])

    def _statistics(self, codes: np.ndarray) -> np.ndarray:
        return np.hstack([one.statistics(own) for one, own in zip(self.codings_, codes.T, strict=True)])

    def _episodes(self, table: "DataFrame") -> Episodes:
        codes = self._codes(table)
        amounts = table.iloc[:, [entry.input for entry in self.stakes_.of_rows]].to_numpy(float)
        observations = self.evidence_.observed(self._statistics(codes))
        return Episodes(self.stakes_, self.priors_in_use_, observations, codes, amounts)


def _sample(
    classes: np.ndarray, weights: np.ndarray, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to learn from, shuffled, weighted to keep the classes' shares. A rare class stays whole."""
    order = random.permutation(len(classes))
    most = _MOST_ROWS // (classes.max() + 1) if len(classes) > _MOST_ROWS else len(classes)
    kept = [order[classes[order] == code][:most] for code in range(classes.max() + 1)]
    chosen = random.permutation(np.concatenate(kept))
    factors = np.bincount(classes, weights) / np.bincount(classes[chosen], weights[chosen])
    weights = weights[chosen] * factors[classes[chosen]]
    return chosen, weights / weights.mean()


def _as_table(X: Rows) -> "DataFrame":
    import pandas as pd

    return pd.DataFrame(X)
