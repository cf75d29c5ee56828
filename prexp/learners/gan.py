"""The semi-supervised GAN of Salimans et al. (2016). Only its training needs PyTorch."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from prexp.core.errors import UsageError

_TAIL = 0.005  # the share of a column's values, at each end, that is clipped


class Gan(ClassifierMixin, BaseEstimator):
    """A perceptron that learns the classes of labelled rows, and to tell all rows from a generator's fakes.

    A target of -1 marks an unlabelled row. Each column is put in the range 0 to 1 by all the training rows,
    which undoes any scaling that was fitted on the few labelled ones.
    """

    def __init__(
        self,
        steps: int = 4000,
        layers: Sequence[int] = (256, 128),
        learning_rate: float = 0.01,
        random_state: int | None = None,
    ) -> None:
        self.steps = steps
        self.layers = layers
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        from prexp.learners.gan_training import trained_layers

        X, y = validate_data(self, X, y, dtype=np.float64)
        labelled = y != -1
        self.classes_, codes = np.unique(y[labelled], return_inverse=True)
        self.low_, self.span_ = _ranges(X)
        rows = self._in_range(X)
        seed = check_random_state(self.random_state).randint(2**31)
        self.layers_ = trained_layers(
            rows, rows[labelled], codes, self.layers, self.steps, self.learning_rate, seed
        )
        if not all(np.isfinite(weights).all() for weights, _ in self.layers_):
            raise UsageError("The GAN's weights grew without bound. Lower supervision.learning_rate.")
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """The posterior of each class, given that the row is no fake."""
        check_is_fitted(self)
        values = self._in_range(validate_data(self, X, dtype=np.float64, reset=False))
        *hidden, (last_weights, last_biases) = self.layers_
        for weights, biases in hidden:
            values = np.maximum(values @ weights + biases, 0)
        return softmax(values @ last_weights + last_biases, axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _in_range(self, X: np.ndarray) -> np.ndarray:
        return np.clip((X - self.low_) / self.span_, 0, 1)


def _ranges(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each column starts, and its span. Outliers are left out, unless nothing else varies."""
    least, low, high, most = np.quantile(X, [0, _TAIL, 1 - _TAIL, 1], axis=0, method="nearest")
    low, high = np.where(high > low, [low, high], [least, most])
    return low, np.where(high > low, high - low, np.inf)
