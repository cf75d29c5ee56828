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

from prexp.core import limits
from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError, listing
from prexp.decisions.prices import Stakes
from prexp.learners.answering import AnsweringClassifier, Answers
from prexp.learners.estimator import COUNT, NOT_NEGATIVE, Rows
from prexp.learners.sequential import mixture
from prexp.learners.sequential.columns import coding_of, columns_of
from prexp.learners.sequential.policy import Episodes, Policy, Process, Settings, States

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_COLUMNS = 100
_MOST_EPISODES = 10_000
_LEAF_ROWS = 50


class Sequential(AnsweringClassifier):
    """Buys a row's columns one at a time, until deciding or rejecting is cheaper than going on.

    Its posteriors are those from the columns that it bought. prexp sets `stakes` from the job's costs;
    without them, every column is free.
    """

    takes_stakes = True
    trusted_posteriors = True  # the number of components is chosen for them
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
        breadth: int = 20,
        min_samples_leaf: int | None = None,
        caution: float = 2.0,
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
        self.codings_ = [coding_of(column) for column in columns_of(table)]
        codes = self._codes(table)
        units = np.arange(len(table)) if groups is None else np.asarray(groups)
        self.mixture_ = self._fitted_mixture(codes, classes, weights, units, random)

        stakes = self.stakes or Stakes(np.zeros(codes.shape[1]), 1 - np.eye(len(self.classes_)))
        # The policy is learnt for the classes' shares in use. A class that has none there is kept in mind.
        self.priors_in_use_ = np.maximum(stakes.priors_given(self.priors_), 1e-12)
        process = Process(
            stakes, stakes.class_weights(stakes.priors_given(self.priors_)), self.mixture_.members
        )
        chosen = random.permutation(len(table))[:_MOST_EPISODES]
        start = self._start(table.iloc[chosen], process)
        weights = (weights * (self.priors_in_use_ / self.priors_)[classes])[chosen]
        likelihoods = [self._likelihoods(*column) for column in enumerate(start.codes.T)]
        episodes = Episodes(start, likelihoods, weights)
        leaf_rows = self.min_samples_leaf or max(
            min(_LEAF_ROWS, len(chosen) // 5 + 1), math.isqrt(len(chosen))
        )
        self.policy_ = Policy.learnt(process, episodes, Settings(self.breadth, leaf_rows, self.caution))
        return self

    def answers(self, X: Rows) -> Answers:
        """The posteriors, and as `bought` the turn in which each row bought each column, or 0."""
        check_is_fitted(self)
        start = self._start(_as_table(X), self.policy_.process)
        beliefs, turns = self.policy_.run(
            start, lambda column, rows: self._likelihoods(column, start.codes[rows, column])
        )
        # Like every classifier's, they are under the training priors. The decision rule applies any others.
        posteriors = mixture.updated(beliefs @ self.mixture_.members, self.priors_ / self.priors_in_use_)
        return Answers(posteriors, bought=turns)

    def _codes(self, table: "DataFrame") -> np.ndarray:
        pairs = zip(self.codings_, columns_of(table), strict=True)
        return np.column_stack([coding.codes(column) for coding, column in pairs])

    def _fitted_mixture(
        self,
        codes: np.ndarray,
        classes: np.ndarray,
        weights: np.ndarray,
        units: np.ndarray,
        random: np.random.RandomState,
    ) -> mixture.Mixture:
        starts = np.cumsum([0, *(coding.statistics(np.zeros(1)).shape[1] for coding in self.codings_)])
        limits.check_dense(len(codes), starts[-1], "The columns of classifier=sequential", "Use fewer rows.")
        gaussian = starts[:-1][[coding.is_gaussian for coding in self.codings_]]
        layout = mixture.Layout(starts, gaussian, len(self.classes_))
        statistics = np.hstack([one.statistics(own) for one, own in zip(self.codings_, codes.T, strict=True)])
        rows = mixture.Rows(statistics, classes, weights)
        self.components_ = self.components or mixture.best_size(rows, layout, units, random)
        return mixture.fitted_mixture(rows, layout, self.components_, random)

    def _likelihoods(self, column: int, codes: np.ndarray) -> np.ndarray:
        return self.mixture_.likelihoods(column, self.codings_[column].statistics(codes))

    def _start(self, table: "DataFrame", process: Process) -> States:
        """From the free columns, which every row has from the start."""
        codes = self._codes(table)
        amounts = table.iloc[:, [entry.input for entry in process.stakes.of_rows]].to_numpy(float)
        beliefs = np.tile(self.mixture_.prior_belief(self.priors_in_use_), (len(codes), 1))
        for column in process.free:
            beliefs = mixture.updated(beliefs, self._likelihoods(column, codes[:, column]))
        return States(codes, amounts, beliefs)


def _as_table(X: Rows) -> "DataFrame":
    import pandas as pd

    return pd.DataFrame(X)
