"""scikit-learn's estimators."""

import math
from itertools import combinations
from typing import ClassVar

import numpy as np

from prexp.learners.capabilities import Adapter, Features
from prexp.learners.estimator import Variant

# Below this, even a linear model is surer than it should be.
_ROWS_A_COLUMN = 10


class Scikit(Adapter):
    types: ClassVar[tuple[str, ...]] = ("sklearn.*",)

    @property
    def simpler_when_larger(self) -> tuple[str, ...]:
        penalties = ("alpha", "ccp_alpha", "l2_regularization", "epsilon", "shrinkage", "reg_param")
        sizes = ("n_neighbors", "radius", "min_samples_leaf", "min_samples_split", "var_smoothing")
        return (*penalties, *sizes, *super().simpler_when_larger)


class HighestScore(Scikit):
    types: ClassVar[tuple[str, ...]] = ("sklearn.DecisionTreeClassifier", "sklearn.MLPClassifier")

    @property
    def predicts_the_highest_score(self) -> bool:
        return self.is_stock


class Linear(HighestScore):
    types: ClassVar[tuple[str, ...]] = (
        "sklearn.LinearSVC",
        "sklearn.Perceptron",
        "sklearn.RidgeClassifier",
        "sklearn.LinearDiscriminantAnalysis",
    )

    @property
    def is_linear(self) -> bool:
        return self.is_stock


class Logistic(Linear):
    types = ("sklearn.LogisticRegression",)

    def has_true_posteriors(self, rows: int, columns: int) -> bool:
        # A strong penalty flattens them.
        return self.is_stock and self.estimator.C >= 1 and rows >= _ROWS_A_COLUMN * columns


class Dummy(Scikit):
    types = ("sklearn.DummyClassifier",)

    def has_true_posteriors(self, rows: int, columns: int) -> bool:
        return self.is_stock and self.estimator.strategy == "prior"


class NearestNeighbours(Scikit):
    types = ("sklearn.KNeighborsClassifier", "sklearn.KNeighborsRegressor")

    def fewest_rows(self) -> dict[str, int]:
        return {"n_neighbors": self.estimator.n_neighbors} if self.is_stock else {}


class SupportVectors(Scikit):
    types = ("sklearn.SVC", "sklearn.NuSVC")

    @property
    def is_linear(self) -> bool:
        return self.is_stock and self.estimator.kernel == "linear"

    def per_class(self, output: np.ndarray) -> np.ndarray:
        """From a column for each pair: a class's wins, and its margins as a fraction that breaks ties."""
        in_pairs = self.score_kind == "discriminant" and self.estimator.decision_function_shape == "ovo"
        if not in_pairs or output.ndim == 1:
            return output
        classes = len(self.estimator.classes_)
        wins, margins = np.zeros((2, len(output), classes))
        for margin, (first, second) in zip(output.T, combinations(range(classes), 2), strict=True):
            wins[:, first] += margin >= 0
            wins[:, second] += margin < 0
            margins[:, first] += margin
            margins[:, second] -= margin
        return wins + margins / (3 * (np.abs(margins) + 1))

    def decisions(self, features: Features, variant: Variant, output: np.ndarray) -> np.ndarray | None:
        """Its `predict` counts only the wins. Reading them off the scores saves time."""
        if not self.is_stock or self.score_kind != "discriminant":
            return super().decisions(features, variant, output)
        if output.ndim == 1 or self.estimator.break_ties:
            return None
        return output.round().argmax(axis=1)


class Centres(Scikit):
    types: ClassVar[tuple[str, ...]] = ("sklearn.KMeans", "sklearn.GaussianMixture")

    def fewest_rows(self) -> dict[str, int]:
        params = self.estimator.get_params()
        return {name: params[name] for name in ("n_clusters", "n_components") if params.get(name)}


class Agglomerative(Centres):
    types = ("sklearn.AgglomerativeClustering",)

    def bytes_needed(self, rows: int, columns: int, classes: int) -> int:
        """The distance between each pair of rows, and a copy to work on."""
        if self.estimator.linkage == "single" or self.estimator.connectivity is not None:
            return 0
        return 8 * rows**2


class Products(Scikit):
    types = ("sklearn.PolynomialFeatures",)

    def columns_out(self, columns: int) -> int | None:
        degree = self.estimator.degree
        if not isinstance(degree, int) or self.estimator.interaction_only:
            return None
        return math.comb(columns + degree, degree)


class Imputer(Scikit):
    types = ("sklearn.SimpleImputer", "sklearn.KNNImputer", "sklearn.IterativeImputer")

    @property
    def fills_gaps(self) -> bool:
        return True


ADAPTERS = [
    Scikit,
    HighestScore,
    Linear,
    Logistic,
    Dummy,
    NearestNeighbours,
    SupportVectors,
    Centres,
    Agglomerative,
    Products,
    Imputer,
]
