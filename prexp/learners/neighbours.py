"""k nearest neighbours. One search serves every k, both weightings and both rules for ties."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import RegressorMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import StrOptions

from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.core.magnitudes import column_units, common_units
from prexp.core.matrices import Matrix, blocks
from prexp.distances.ranking import Neighbours, summed_tallies
from prexp.distances.structural import STRUCTURE_DISTANCES, Members, structure_search
from prexp.distances.vectors import VECTOR_DISTANCES, vector_search
from prexp.learners.estimator import COUNT, Learner, PosteriorClassifier, Rows, Variant

_QUERIES_AT_ONCE = 512
_PIECE_BITS = 26


class Neighbourly(Learner):
    """What the classifier and the regressor have in common.

    With `ties="share"`, all the rows at the k-th distance share the votes that the nearer ones leave.
    With `ties="first"`, the earliest training rows take them.
    """

    shared_params = ("k", "weights", "ties")
    simpler_when_larger = ("k",)
    _parameter_constraints: ClassVar = {
        "k": [COUNT],
        "distance": [StrOptions({*VECTOR_DISTANCES, *STRUCTURE_DISTANCES})],
        "weights": [StrOptions({"uniform", "distance"})],
        "ties": [StrOptions({"share", "first"})],
    }
    reference_: Rows

    def __init__(
        self, k: int = 5, distance: str = "euclidean", weights: str = "uniform", ties: str = "share"
    ) -> None:
        self.k = k
        self.distance = distance
        self.weights = weights
        self.ties = ties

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
        return self._scores_each(self.reference_[rows], self._completed(variants), rows)

    def _units(self, X: Matrix) -> np.ndarray:
        return column_units(X) if self.distance == "mahalanobis" else common_units(X)

    def _scores_each(
        self, X: Rows, variants: Sequence[Variant], own: np.ndarray | None = None
    ) -> list[np.ndarray]:
        most = max(variant["k"] for variant in variants)
        left_out = 0 if own is None else 1
        available = self.reference_.shape[0] - left_out
        if most > available:
            raise UsageError(f"k={most} is more than the {available:,} training rows. Lower it.")
        # The neighbour after the k-th shows whether there is a tie to share.
        wanted = min(most + 1, available) + left_out
        tallies = self._tallies()
        search = self._search(wanted, tallies)

        def score(block: slice) -> list[np.ndarray]:
            found = search(X[block])
            if own is not None:
                found = _without_own_rows(found, own[block], tallies)
            return [self._vote(found, tallies, **variant) for variant in variants]

        first, *rest = blocks(X.shape[0], 1, _QUERIES_AT_ONCE)
        parts = [score(first)]  # alone, since it makes what the search keeps for the others
        if self.takes == "vectors":
            with ThreadPoolExecutor(effective_n_jobs(None)) as threads:
                parts += threads.map(score, rest)
        else:  # the libraries for structures have threads of their own
            parts += map(score, rest)
        return [np.concatenate(scores) for scores in zip(*parts, strict=True)]

    def _search(self, k: int, tallies: sparse.csr_matrix) -> Callable[..., Neighbours]:
        if isinstance(self.reference_, Members):
            return structure_search(self.distance, self.reference_, k, tallies)
        return vector_search(self.distance, self.reference_, k, tallies)

    def _vote(
        self, found: Neighbours, tallies: sparse.csr_matrix, k: int, weights: str, ties: str
    ) -> np.ndarray:
        votes = _weights(found.distances[:, :k], weights)
        sums = self._weighted_sums(found.rows[:, :k], votes)
        if ties == "share" and k < found.rows.shape[1]:
            contested = np.flatnonzero(found.distances[:, k] == found.distances[:, k - 1])
            if len(contested):
                theirs = Neighbours(*(array[contested] for array in found))
                sums[contested] = self._shared_sums(theirs, tallies, votes[contested])
        return self._normalised(sums)

    def _shared_sums(self, found: Neighbours, tallies: sparse.csr_matrix, votes: np.ndarray) -> np.ndarray:
        """Multiplied by the number of tied rows, so that equal votes stay whole and exactly equal."""
        k = votes.shape[1]
        tied = found.distances == found.distances[:, [k - 1]]
        listed = self._tally_of(found.rows, tied, tallies)
        tied_sums, tied_rows = self._read_tally(np.where(tied[:, -1:], found.last_tally, listed))
        nearer_sums = self._weighted_sums(found.rows[:, :k], np.where(tied[:, :k], 0, votes))
        votes_left = votes[:, -1] * tied[:, :k].sum(axis=1)
        return nearer_sums * tied_rows[:, None] + tied_sums * votes_left[:, None]

    def _weighted_sums(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each query, what these training rows add up to."""
        raise NotImplementedError

    def _normalised(self, sums: np.ndarray) -> np.ndarray:
        """The scores that such sums give."""
        raise NotImplementedError

    def _tallies(self) -> sparse.csr_matrix:
        """What each training row adds to a sum, in a form that adds up exactly in any order."""
        raise NotImplementedError

    def _tally_of(self, rows: np.ndarray, chosen: np.ndarray, tallies: sparse.csr_matrix) -> np.ndarray:
        """For each query, the summed tallies of the chosen ones among its rows."""
        return summed_tallies(tallies, rows[chosen], chosen.sum(axis=1))

    def _read_tally(self, tally: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From summed tallies: the sums as `_weighted_sums` has them, and the number of rows in each."""
        raise NotImplementedError


class KNN(Neighbourly, PosteriorClassifier):
    """Posteriors are the shares of the vote. A tied vote goes to the first class.

    >>> KNN(k=1).fit([[0], [1]], ["near", "far"]).predict([[0.2]]).tolist()
    ['near']
    """

    def _fit(self, X: Rows, codes: np.ndarray) -> None:
        self.reference_ = X
        self.codes_ = codes

    def _weighted_sums(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        classes = len(self.classes_)
        cells = self.codes_[rows] + classes * np.arange(len(rows))[:, None]
        return np.bincount(cells.ravel(), weights.ravel(), classes * len(rows)).reshape(-1, classes)

    def _normalised(self, sums: np.ndarray) -> np.ndarray:
        return sums / sums.sum(axis=1, keepdims=True)

    def _tallies(self) -> sparse.csr_matrix:
        rows = len(self.codes_)
        indicators = (np.ones(rows), self.codes_, np.arange(rows + 1))
        return sparse.csr_matrix(indicators, (rows, len(self.classes_)))

    def _tally_of(self, rows: np.ndarray, chosen: np.ndarray, tallies: sparse.csr_matrix) -> np.ndarray:
        return self._weighted_sums(rows, chosen)  # the same counts, and much sooner

    def _read_tally(self, tally: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return tally, tally.sum(axis=1)


class KNNRegressor(RegressorMixin, Neighbourly):
    """The mean of the neighbours' targets, of which there may be several columns."""

    def fit(self, X: Rows, y: ArrayLike) -> Self:
        """Keeps the training rows."""
        self.reference_, targets = self._training_data(X, y, multi_output=True, y_numeric=True)
        self.targets_ = np.asarray(targets, float)
        return self

    def predict(self, X: Rows) -> np.ndarray:
        """A value for each row, or one for each of its targets."""
        return self._own_scores(X)

    def _weighted_sums(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A column for each target, and a last one for the weights themselves."""
        sums = np.einsum("ij,ij...->i...", weights, self.targets_[rows])
        return np.column_stack([sums, weights.sum(axis=1)])

    def _normalised(self, sums: np.ndarray) -> np.ndarray:
        means = sums[:, :-1] / sums[:, -1:]
        return means.reshape(len(sums), *self.targets_.shape[1:])

    def _tallies(self) -> sparse.csr_matrix:
        return sparse.csr_matrix(np.column_stack([*_pieces(self.targets_), np.ones(len(self.targets_))]))

    def _read_tally(self, tally: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pieces = tally[:, :-1].reshape(len(tally), -1, self.targets_[0].size)
        # One by one, since NumPy's order of adding would follow the number of pieces.
        sums = sum(pieces.transpose(1, 0, 2))
        return np.column_stack([sums, tally[:, -1]]), tally[:, -1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _weights(distances: np.ndarray, scheme: str) -> np.ndarray:
    if scheme == "uniform":
        return np.ones(distances.shape)
    # Neighbours at no distance take the whole vote.
    touching = distances == 0
    return np.where(touching[:, :1], touching, 1 / np.where(touching, 1, distances))


def _without_own_rows(found: Neighbours, own: np.ndarray, tallies: sparse.csr_matrix) -> Neighbours:
    # A row with many copies may not be among its own nearest; then the farthest goes.
    others = np.argsort(found.rows == own[:, None], axis=1, kind="stable")[:, :-1]
    counted_itself = found.distances[:, -1:] == 0
    return Neighbours(
        np.take_along_axis(found.rows, others, axis=1),
        np.take_along_axis(found.distances, others, axis=1),
        found.last_tally - np.where(counted_itself, tallies[own].toarray(), 0),
    )


def _pieces(values: np.ndarray) -> list[np.ndarray]:
    """Arrays that add up to the values, each with their binary digits between two fixed places.

    The numbers in one piece are so short that their sums are never rounded.
    """
    highest_place = int(np.frexp(np.abs(values).max())[1]) - 1
    place = highest_place // _PIECE_BITS * _PIECE_BITS
    pieces = []
    while True:
        lower = np.fmod(values, max(2.0**place, np.finfo(float).smallest_subnormal))
        pieces.append(values - lower)
        if not lower.any():
            return pieces
        values = lower
        place -= _PIECE_BITS
