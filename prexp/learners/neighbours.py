"""k nearest neighbours, ordered by distance and then by training row. One search serves every k."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import RegressorMixin
from sklearn.utils._param_validation import StrOptions

from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.core.matrices import blocks
from prexp.distances.ranking import smallest
from prexp.distances.structural import STRUCTURE_DISTANCES, Members
from prexp.distances.vectors import VECTOR_DISTANCES, Search, vector_search
from prexp.learners.estimator import COUNT, Learner, PosteriorClassifier, Variant

_QUERIES_AT_ONCE = 512


class Neighbourly(Learner):
    shared_params = ("k", "weights")
    simpler_when_larger = ("k",)
    _parameter_constraints: ClassVar = {
        "k": [COUNT],
        "distance": [StrOptions({*VECTOR_DISTANCES, *STRUCTURE_DISTANCES})],
        "weights": [StrOptions({"uniform", "distance"})],
    }
    reference_: Any

    def __init__(self, k: int = 5, distance: str = "euclidean", weights: str = "uniform") -> None:
        self.k = k
        self.distance = distance
        self.weights = weights

    @property
    def takes(self) -> str:
        structure = STRUCTURE_DISTANCES.get(self.distance)
        return structure.takes if structure else "vectors"

    @property
    def takes_sparse(self) -> bool:
        return True

    def check_inputs(self, inputs: Inputs) -> None:
        if structure := STRUCTURE_DISTANCES.get(self.distance):
            structure.check(inputs.objects)

    def fewest_rows(self) -> dict[str, int]:
        return {"k": self.k}

    def left_out_scores(self, rows: np.ndarray, variants: Sequence[Variant]) -> list[np.ndarray]:
        """For these training rows, the scores that a fit on all the other rows would give each."""
        return self._scores_each(self.reference_[rows], variants, rows)

    def _scores_each(
        self, X: Any, variants: Sequence[Variant], own: np.ndarray | None = None
    ) -> list[np.ndarray]:
        most, available = max(variant["k"] for variant in variants), self.reference_.shape[0]
        if most > (available := available - (own is not None)):
            raise UsageError(f"k={most} is more than the {available:,} training rows. Lower it.")
        search = self._search(most + (own is not None))
        X = X if self.takes == "vectors" else Members.of(X)

        def score(block: slice) -> list[np.ndarray]:
            rows, distances = search(X[block])
            if own is not None:
                # A row with many copies may not be among its own nearest; then the farthest goes.
                others = np.argsort(rows == own[block, None], axis=1, kind="stable")[:, :-1]
                rows, distances = (np.take_along_axis(found, others, 1) for found in (rows, distances))
            return [
                self._combine(rows[:, : one["k"]], _weights(distances[:, : one["k"]], one["weights"]))
                for one in variants
            ]

        first, *rest = blocks(X.shape[0], 1, _QUERIES_AT_ONCE)
        parts = [score(first)]  # alone, since it makes what the search keeps for the others
        with ThreadPoolExecutor(effective_n_jobs(None)) as threads:
            # The libraries for structures have threads of their own.
            parts += (threads.map if self.takes == "vectors" else map)(score, rest)
        return [np.concatenate(scores) for scores in zip(*parts, strict=True)]

    def _search(self, k: int) -> Search:
        if self.takes == "vectors":
            return vector_search(self.distance, self.reference_, k)
        return lambda queries: smallest(queries.distances_to(self.reference_, self.distance), k)

    def _keep(self, X: Any) -> None:
        self.reference_ = X if self.takes == "vectors" else Members.of(X)

    def _combine(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class KNN(Neighbourly, PosteriorClassifier):
    """Posteriors are the shares of the vote. A tied vote goes to the first class.

    >>> KNN(k=1).fit([[0], [1]], ["near", "far"]).predict([[0.2]]).tolist()
    ['near']
    """

    def _fit(self, X: Any, codes: np.ndarray) -> None:
        self._keep(X)
        self.codes_ = codes

    def _combine(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        classes = len(self.classes_)
        cells = self.codes_[rows] + classes * np.arange(len(rows))[:, None]
        votes = np.bincount(cells.ravel(), weights.ravel(), classes * len(rows)).reshape(-1, classes)
        return votes / votes.sum(axis=1, keepdims=True)


class KNNRegressor(RegressorMixin, Neighbourly):
    """The mean of the neighbours' targets, of which there may be several columns."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_data(X, y, multi_output=True, y_numeric=True)
        self._keep(X)
        self.targets_ = np.asarray(y, float)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._own_scores(X)

    def _combine(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return (np.einsum("ij,ij...->i...", weights, self.targets_[rows]).T / weights.sum(axis=1)).T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _weights(distances: np.ndarray, scheme: str) -> np.ndarray:
    if scheme == "uniform":
        return np.ones(distances.shape)
    # Neighbours at no distance take the whole vote.
    touching = distances == 0
    return np.where(touching[:, :1], touching, 1 / np.where(touching, 1, distances))
