"""What prexp's own estimators have in common.

An estimator's `shared_params` are not read by `fit`, so one fit serves every value of them: `scores_each`
gives the scores for each of several variants. `takes` is "vectors", or the kind of input that it takes whole.
"""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from prexp.core.dataset import Inputs

Variant = dict[str, Any]
COUNT = Interval(Integral, 1, None, closed="left")
SHARE = Interval(Real, 0, 1, closed="both")
POSITIVE = Interval(Real, 0, None, closed="neither")


class Learner(BaseEstimator):
    shared_params: tuple[str, ...] = ()
    simpler_when_larger: tuple[str, ...] = ()  # for selection.choose=one_se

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
        return "vectors"

    @property
    def takes_sparse(self) -> bool:
        return False

    def scores_each(self, X: Any, variants: Sequence[Variant]) -> list[np.ndarray]:
        check_is_fitted(self)
        if self.takes == "vectors":
            X = validate_data(self, X, reset=False, **self._array_checks())
        return self._scores_each(X, variants)

    def _scores_each(self, X: Any, variants: Sequence[Variant]) -> list[np.ndarray]:
        return [self._scores(X, **variant) for variant in variants]

    def _scores(self, X: Any, *args: Any, **kwargs: Any) -> np.ndarray:
        raise NotImplementedError

    def _own_scores(self, X: Any) -> np.ndarray:
        return self.scores_each(X, [{name: getattr(self, name) for name in self.shared_params}])[0]

    def _training_data(self, X: Any, y: Any, **checks: Any) -> tuple[Any, np.ndarray]:
        self._validate_params()
        if self.takes == "vectors":
            return validate_data(self, X, y, **self._array_checks(), **checks)
        return X, np.asarray(y)

    def _array_checks(self) -> dict[str, Any]:
        return {"dtype": np.float64, "accept_sparse": self.takes_sparse and "csr"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.takes_sparse
        return tags


class Classifier(ClassifierMixin, Learner):
    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_data(X, y)
        check_classification_targets(y)
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        self.priors_ = counts / len(y)
        self._fit(X, codes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        best = self._own_scores(X).argmax(axis=1)
        return self.classes_[best]

    def _fit(self, X: Any, codes: np.ndarray) -> None:
        raise NotImplementedError

    def _by_class(self, X: Any, codes: np.ndarray) -> list[Any]:
        return [X[codes == code] for code in range(len(self.classes_))]


class PosteriorClassifier(Classifier):
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._own_scores(X)

    def _posteriors(self, log_densities: np.ndarray) -> np.ndarray:
        return softmax(log_densities + np.log(self.priors_), axis=1)


class DiscriminantClassifier(Classifier):
    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._own_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def class_means(X: Any, codes: np.ndarray) -> np.ndarray:
    from scipy import sparse

    members = sparse.csr_matrix((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    sums = members @ X
    return (sums.toarray() if sparse.issparse(sums) else sums) / np.bincount(codes)[:, None]
