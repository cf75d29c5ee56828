"""What any estimator takes, gives and can share, whether it declares it or is one of scikit-learn's."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import is_classifier
from threadpoolctl import threadpool_limits

from prexp.core.prediction import ScoreKind
from prexp.learners.estimator import Variant
from prexp.learners.neighbours import Neighbourly

# Ensembles whose first n members are what a fit of n would make, and the parameter that counts them.
_ENSEMBLES = {
    "HistGradientBoostingClassifier": "max_iter",
    "HistGradientBoostingRegressor": "max_iter",
    "AdaBoostClassifier": "n_estimators",
    "RandomForestClassifier": "n_estimators",
}
_THREADED_ROWS = 10_000


def _library_name(estimator: Any) -> str:
    """Empty for a user's class, which may have changed anything."""
    return type(estimator).__name__ if type(estimator).__module__.startswith("sklearn.") else ""


def _size_param(estimator: Any) -> str | None:
    return _ENSEMBLES.get(_library_name(estimator))


def takes(estimator: Any) -> str:
    return getattr(estimator, "takes", "vectors")


def score_kind(estimator: Any) -> ScoreKind:
    # AdaBoost's predict_proba is a soft-max of its votes that stays near the uniform distribution.
    if hasattr(estimator, "predict_proba") and _library_name(estimator) != "AdaBoostClassifier":
        return "posterior"
    return "discriminant" if hasattr(estimator, "decision_function") else "hard"


def shared_params(estimator: Any) -> tuple[str, ...]:
    size = _size_param(estimator)
    return (size,) if size else getattr(estimator, "shared_params", ())


def uses_threads(estimator: Any) -> bool:
    """Whether joblib's threads speed it up and leave its result as it is."""
    name = _library_name(estimator)
    return isinstance(estimator, Neighbourly) or name.startswith(("RandomForestClassifier", "HistGradient"))


def own_threads(estimator: Any, rows: int) -> AbstractContextManager[Any]:
    """Boosting takes its threads from OpenMP, and gains from them only on much data."""
    if _library_name(estimator).startswith("HistGradient") and rows >= _THREADED_ROWS:
        return threadpool_limits(effective_n_jobs(None), "openmp")
    return nullcontext()


def vc_dimension(estimator: Any, columns: int) -> int | None:
    """Known for the classifiers that divide two classes by a hyperplane."""
    name = type(estimator).__name__
    linear = (
        name in ("LDA", "LogisticRegression", "LinearSVC", "Perceptron", "RidgeClassifier")
        or (name == "SVC" and estimator.kernel == "linear")
        or (name == "NearestMean" and estimator.distance == "euclidean")
    )
    return columns + 1 if linear else None


def covering(estimator: Any, variants: Sequence[Variant]) -> Any:
    """The unfitted estimator, set so that its fit serves all the variants."""
    size = _size_param(estimator)
    return estimator.set_params(**{size: max(one[size] for one in variants)}) if size else estimator


def outputs_each(estimator: Any, X: Any, variants: Sequence[Variant]) -> list[np.ndarray]:
    """For each variant: posteriors or discriminants where the estimator has them, else its predictions."""
    if hasattr(estimator, "scores_each"):
        return estimator.scores_each(X, variants)
    kind = score_kind(estimator) if is_classifier(estimator) else "hard"
    method = {"posterior": "predict_proba", "discriminant": "decision_function"}.get(kind, "predict")
    size = _size_param(estimator)
    # Boosting's last stage is its prediction to the bit, and that is quicker. The others' differ by rounding.
    if not size or (size == "max_iter" and len(variants) == 1):
        return [getattr(estimator, method)(X)]
    wanted, kept = {one[size] for one in variants}, {}
    forest = _library_name(estimator) == "RandomForestClassifier"
    stages = _forest_stages(estimator, X) if forest else getattr(estimator, f"staged_{method}")(X)
    for count, stage in enumerate(stages, 1):
        if count in wanted:
            kept[count] = stage.copy()
    # Boosting may stop before its last round.
    return [kept.get(one[size], stage) for one in variants]


def _forest_stages(forest: Any, X: Any) -> Iterator[np.ndarray]:
    X, total = X.astype(np.float32), 0.0
    for count, tree in enumerate(forest.estimators_, 1):
        total = total + tree.predict_proba(X, check_input=False)
        yield np.asarray(total) / count
