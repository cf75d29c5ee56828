"""For each of prexp's classifiers, the plain scikit-learn pipeline that a careful user would write."""

import warnings

import numpy as np
from scipy.special import softmax
from sklearn import ensemble
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KernelDensity, KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier


class ClassDensities(ClassifierMixin, BaseEstimator):
    """Bayes' rule on one of scikit-learn's density estimators for each class."""

    def __init__(self, density):
        self.density = density

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_priors_ = np.log(counts / len(y))
        density = clone(self.density)
        if isinstance(density, KernelDensity):
            # One window for all classes, and one leaf: the tree's bounds lose small densities.
            density.set_params(bandwidth=len(X) ** (-1 / (X.shape[1] + 4)), leaf_size=len(X))
        self.densities_ = [clone(density).fit(X[y == label]) for label in self.classes_]
        return self

    def predict_proba(self, X):
        logs = np.column_stack([density.score_samples(X) for density in self.densities_])
        return softmax(logs + self.log_priors_, axis=1)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class ClassSubspaces(ClassifierMixin, BaseEstimator):
    """The class whose principal components rebuild the row best."""

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        most = min(10, X.shape[1] // 2)
        self.subspaces_ = [
            PCA(min(most, count - 1), random_state=0).fit(X[y == label])
            for label, count in zip(self.classes_, counts, strict=True)
        ]
        return self

    def decision_function(self, X):
        rebuilt = [pca.inverse_transform(pca.transform(X)) for pca in self.subspaces_]
        scores = -np.column_stack([np.linalg.norm(X - rows, axis=1) for rows in rebuilt])
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X):
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]


BOOSTING = ensemble.HistGradientBoostingClassifier(random_state=0)
CLASSIFIERS = {
    "adaboost": ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), random_state=0),
    "boosting": BOOSTING,
    "forest": ensemble.RandomForestClassifier(random_state=0),
    "gmm": ClassDensities(GaussianMixture(2, reg_covar=0.05, random_state=0)),
    "knn": KNeighborsClassifier(),
    "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "lightgbm": BOOSTING,
    "logistic": LogisticRegression(max_iter=1000),
    "majority": DummyClassifier(),
    "mlp": MLPClassifier(max_iter=500, random_state=0),
    "naive_bayes": GaussianNB(var_smoothing=0.01),
    "nearest_mean": NearestCentroid(),
    "parzen": ClassDensities(KernelDensity()),
    "qda": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1),
    "rda": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1),
    "subspace": ClassSubspaces(),
    "svm": SVC(),
    "tree": DecisionTreeClassifier(random_state=0),
    "xgboost": BOOSTING,
}


def pipeline(name):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    categories = OneHotEncoder(min_frequency=0.01, handle_unknown="infrequent_if_exist", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_exclude="number")),
    )
    return make_pipeline(columns, clone(CLASSIFIERS[name]))


def decisions(name, inputs, codes, test, costs=None):
    """For the test rows, after a fit on all the others. Under costs, the least risk after calibration."""
    training = np.setdiff1d(np.arange(len(codes)), test)
    model = pipeline(name)
    if costs is not None:
        folds = StratifiedKFold(3, shuffle=True, random_state=0)
        model = CalibratedClassifierCV(model, cv=folds, ensemble=False)
    with warnings.catch_warnings(action="ignore"):
        model.fit(inputs.iloc[training], codes[training])
        if costs is None:
            return model.predict(inputs.iloc[test])
        return (model.predict_proba(inputs.iloc[test]) @ costs[model.classes_]).argmin(axis=1)
