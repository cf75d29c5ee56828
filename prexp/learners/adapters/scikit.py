"""scikit-learn's estimators."""

import math
from typing import ClassVar

from prexp.learners.capabilities import Adapter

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
    Centres,
    Agglomerative,
    Products,
    Imputer,
]
