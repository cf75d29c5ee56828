"""Classifiers that match a row against a template of each class. They give discriminants, not posteriors."""

from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import Tags
from sklearn.utils._param_validation import StrOptions

from prexp.core.magnitudes import common_units
from prexp.core.matrices import Matrix, is_sparse
from prexp.distances.vectors import VECTOR_DISTANCES, unit_rows
from prexp.learners.estimator import COUNT, DiscriminantClassifier, class_means

_USUAL_DIMENSIONS = 10


class NearestMean(DiscriminantClassifier):
    """The discriminant is minus the distance to the class's mean. LDA is its Mahalanobis form."""

    _parameter_constraints: ClassVar = {"distance": [StrOptions(set(VECTOR_DISTANCES) - {"mahalanobis"})]}

    def __init__(self, distance: str = "euclidean") -> None:
        self.distance = distance

    @property
    def is_linear(self) -> bool:
        return self.distance == "euclidean"

    @property
    def takes_sparse(self) -> bool:
        return True

    def _units(self, X: Matrix) -> np.ndarray:
        return common_units(X)

    def _fit(self, X: Matrix, codes: np.ndarray) -> None:
        self.means_ = class_means(X, codes)

    def _scores(self, X: Matrix) -> np.ndarray:
        if self.distance == "cosine":
            return unit_rows(X) @ unit_rows(self.means_).T - 1
        if not is_sparse(X):
            # By differences, since a product cancels on rows far from the origin.
            return -cdist(X, self.means_, "cityblock" if self.distance == "manhattan" else "euclidean")
        from sklearn.metrics import pairwise_distances

        return -pairwise_distances(X, self.means_, metric=self.distance, n_jobs=1)


class Subspace(DiscriminantClassifier):
    """The discriminant is minus the distance to the class's principal subspace.

    By default a subspace has half as many dimensions as the data, and at most 10. It never has them all.
    `centre=False` makes the subspaces pass through the origin, as in CLAFIC.
    """

    shared_params = ("dimensions",)
    _parameter_constraints: ClassVar = {"dimensions": [COUNT, None], "centre": ["boolean"]}

    def __init__(self, dimensions: int | None = None, centre: bool = True) -> None:
        self.dimensions = dimensions
        self.centre = centre

    def _units(self, X: Matrix) -> np.ndarray:
        return common_units(X)

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        self.origins_ = class_means(X, codes) if self.centre else np.zeros((len(self.classes_), X.shape[1]))
        self.bases_ = []
        for rows, origin in zip(self._by_class(X, codes), self.origins_, strict=True):
            _, lengths, axes = np.linalg.svd(rows - origin, full_matrices=False)
            rounding = max(rows.shape) * np.finfo(float).eps * np.linalg.norm(rows)
            self.bases_.append(axes[lengths > rounding])

    def _scores(self, X: np.ndarray, dimensions: int | None) -> np.ndarray:
        size = min(dimensions or min(_USUAL_DIMENSIONS, X.shape[1] // 2), X.shape[1] - 1)
        residuals = []
        for origin, basis in zip(self.origins_, self.bases_, strict=True):
            moved = X - origin
            residuals.append(np.linalg.norm(moved - moved @ basis[:size].T @ basis[:size], axis=1))
        return -np.column_stack(residuals)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # lines through round blobs cross each other
        return tags
