"""What prexp's own estimators have in common.

An estimator's `shared_params` are not read by `fit`, so one fit serves every value of them: `scores_each`
gives the scores for each of several variants. `takes` is "vectors", or the kind of input that it takes whole.
"""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from prexp.core.dataset import Inputs
from prexp.core.magnitudes import column_units, in_units
from prexp.core.matrices import Matrix, dense
from prexp.distances.structural import Members

Variant = dict[str, Any]  # values of shared parameters
Rows: TypeAlias = Matrix | Members  # vectors, or strings, sequences or graphs
COUNT = Interval(Integral, 1, None, closed="left")
SHARE = Interval(Real, 0, 1, closed="both")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")


class Learner(BaseEstimator):
    """An estimator that declares what it takes, and what one fit of it can serve."""

    shared_params: tuple[str, ...] = ()
    simpler_when_larger: tuple[str, ...] = ()  # for selection.choose=one_se
    takes_extreme_numbers = True  # since it divides them by their `_units`

    # A subclass either gives the scores of one variant, as `_scores(X, **variant)`, or has `_scores_each`.
    _scores: Callable[..., np.ndarray]

    @property
    def is_linear(self) -> bool:
        """Whether it divides two classes by a hyperplane."""
        return False

    def check_inputs(self, inputs: Inputs) -> None:
        """Before any fit: raises a UsageError if it cannot work on these, or lacks a library."""

    def fewest_rows(self) -> dict[str, int]:
        """The parameters whose values are the least number of training rows that it needs."""
        return {}

    @property
    def takes(self) -> str:
        """One of "vectors", "string", "sequence" and "graph"."""
        return "vectors"

    @property
    def takes_sparse(self) -> bool:
        """Whether its vectors may be a sparse matrix."""
        return False

    def scores_each(self, X: Rows, variants: Sequence[Variant]) -> list[np.ndarray]:
        """The scores for each variant. A shared parameter that a variant leaves out keeps its own value."""
        check_is_fitted(self)
        if self.takes == "vectors":
            X = in_units(self._validated(X, reset=False), self.units_)
        else:
            X = Members.of(X)
        return self._scores_each(X, self._completed(variants))

    def _scores_each(self, X: Any, variants: Sequence[Variant]) -> list[np.ndarray]:
        """`X` is in the one form that the subclass takes."""
        return [self._scores(X, **variant) for variant in variants]

    def _own_scores(self, X: Rows) -> np.ndarray:
        return self.scores_each(X, [{}])[0]

    def _completed(self, variants: Sequence[Variant]) -> list[Variant]:
        own = {name: getattr(self, name) for name in self.shared_params}
        return [own | variant for variant in variants]

    def _training_data(self, X: Rows, y: ArrayLike, **checks: bool) -> tuple[Rows, np.ndarray]:
        self._validate_params()
        if self.takes != "vectors":
            return Members.of(X), np.asarray(y)
        vectors, targets = self._validated(X, y=y, **checks)
        self.units_ = self._units(vectors)
        return in_units(vectors, self.units_), targets

    def _units(self, X: Matrix) -> np.ndarray:
        """What to divide each column by. As it stands, for a learner to which no column's unit matters."""
        return column_units(X)

    def _validated(self, X: Rows, **checks: object) -> Any:
        sparse_format = "csr" if self.takes_sparse else False
        return validate_data(self, X, dtype=np.float64, accept_sparse=sparse_format, **checks)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.takes_sparse
        return tags


class Classifier(ClassifierMixin, Learner):
    """A learner whose scores have a column for each class."""

    def fit(self, X: Rows, y: ArrayLike) -> Self:
        """Learns the classes in `y`, and takes their shares for the priors."""
        X, labels = self._training_data(X, y)
        check_classification_targets(labels)
        self.classes_, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        self.priors_ = counts / len(labels)
        self._fit(X, codes)
        return self

    def predict(self, X: Rows) -> np.ndarray:
        """The class with the highest score; of equal ones, the first."""
        best = self._class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def _class_scores(self, X: Rows) -> np.ndarray:
        """Through the public method that gives them, which a subclass may have overridden."""
        raise NotImplementedError

    def _fit(self, X: Any, codes: np.ndarray) -> None:
        """`X` is in the one form that the subclass takes."""
        raise NotImplementedError

    def _by_class(self, X: np.ndarray, codes: np.ndarray) -> list[np.ndarray]:
        return [X[codes == code] for code in range(len(self.classes_))]


class PosteriorClassifier(Classifier):
    """A classifier whose scores are posteriors."""

    def predict_proba(self, X: Rows) -> np.ndarray:
        """The posterior of each class."""
        return self._own_scores(X)

    def _class_scores(self, X: Rows) -> np.ndarray:
        return self.predict_proba(X)

    def _posteriors(self, log_densities: np.ndarray) -> np.ndarray:
        return softmax(log_densities + np.log(self.priors_), axis=1)


class DiscriminantClassifier(Classifier):
    """A classifier whose scores only order the classes."""

    def decision_function(self, X: Rows) -> np.ndarray:
        """The discriminant of each class; for two classes, the second one's lead."""
        scores = self._own_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def _class_scores(self, X: Rows) -> np.ndarray:
        scores = self.decision_function(X)
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


def class_means(X: Matrix, codes: np.ndarray) -> np.ndarray:
    """A row for each class."""
    members = sparse.csr_matrix((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    return dense(members @ X) / np.bincount(codes)[:, None]
