"""prexp's own estimators. They follow scikit-learn's contract, and need no Hydra."""

from importlib import import_module

# Loaded on first use, since a run pays for every part of scikit-learn that it imports.
_MODULES = {
    "KNN": "neighbours",
    "KNNRegressor": "neighbours",
    "LDA": "gaussian",
    "QDA": "gaussian",
    "RDA": "gaussian",
    "NaiveBayes": "naive_bayes",
    "Parzen": "densities",
    "GMM": "densities",
    "HMM": "densities",
    "Grammar": "syntactic.classifier",
    "Sequential": "sequential.classifier",
    "NearestMean": "templates",
    "Subspace": "templates",
    "SVR": "scaled_target",
    "MLPRegressor": "scaled_target",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> type:
    if name not in _MODULES:
        raise AttributeError(f"module 'prexp.learners' has no attribute {name!r}")
    return getattr(import_module(f"prexp.learners.{_MODULES[name]}"), name)
