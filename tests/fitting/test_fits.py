"""Every configured learner through its task's Fit, and the fits that variants share."""

from pathlib import Path

import numpy as np
import pytest
from hydra.utils import instantiate
from joblib import parallel_config
from numerics_support import blobs
from omegaconf import OmegaConf
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from prexp.core.component import Component
from prexp.features import Fisher, KBest, Pca
from prexp.fitting.fits import ClassifierFit, ClustererFit, MultiLabelFit, RegressorFit
from prexp.learners.adapters import adapter_of
from prexp.learners.capabilities import TrainingSet

CONF = Path(__file__).parents[2] / "conf"
ABC = ("a", "b", "c")
QUICK = {
    "xgboost": {"n_estimators": 5, "learning_rate": 0.5, "n_jobs": 1},
    "lightgbm": {"n_estimators": 5, "learning_rate": 0.5, "min_child_samples": 3, "n_jobs": 1},
    "forest": {"n_estimators": 8},
    "adaboost": {"n_estimators": 5},
    "boosting": {"max_iter": 5, "min_samples_leaf": 3, "learning_rate": 0.5},
    "mlp": {"hidden_layer_sizes": [12], "learning_rate_init": 0.05, "tol": 0.01},
}
NEED_MORE = ("hmm", "grammar", "sequential")  # than a table of numbers: sequences, or prices
OPTIONS = [
    *((path.stem, {}) for path in sorted(CONF.glob("classifier/*.yaml")) if path.stem not in NEED_MORE),
    *(("knn", {"distance": name}) for name in ("manhattan", "cosine", "mahalanobis")),
    *(("nearest_mean", {"distance": name}) for name in ("manhattan", "cosine")),
    *(("naive_bayes", {"density": name}) for name in ("gamma", "bernoulli")),
    *(("gmm", {"covariance": name}) for name in ("diag", "tied", "spherical")),
    *(("qda", {"shrinkage": amount}) for amount in (1e-18, 0.1)),
    ("rda", {"blend": 1 - 1e-16}),
    ("subspace", {"centre": False}),
]


def configured(name, group="classifier", **params):
    config = OmegaConf.to_container(OmegaConf.load(CONF / group / f"{name}.yaml")) | QUICK.get(name, {})
    del config["_space_"]
    return Component(config, instantiate(config | params, _convert_="all")).fresh(0)


def fitted(fit, estimator, X, y, classes=ABC):
    own = {name: getattr(estimator, name) for name in adapter_of(estimator).shared_params}
    model = fit(estimator, [own], classes)
    model.fit(TrainingSet(X, y))
    return model


def awkward_data():
    X, y = blobs(sizes=(25, 20, 15), apart=4)
    levels = np.eye(4)[np.arange(60) % 4]
    return {
        "constant": (np.column_stack([X, np.full(60, 0.1), np.zeros(60)]), y),
        "collinear": (np.column_stack([X, X[:, 0], X.sum(axis=1)]), y),
        "one-hot": (np.column_stack([X, levels, np.eye(3)[y]]), y),
        "a point a class": (np.eye(3)[y], y),
        "wide": blobs(sizes=(12, 10, 8), width=70),
        "a one-row class": blobs(sizes=(30, 1, 20), apart=4),
        "scales": (X * [1e-8, 1e-3, 1, 1e8], y),
        "sparse": (sparse.csr_matrix(np.where(np.abs(X) > 1, X, 0)), y),
        "all constant": (np.full((60, 2), 0.1), np.arange(60) % 3),
    }


AWKWARD = awkward_data()


# Gradient methods may run out of iterations on unscaled columns, and say so.
@pytest.mark.filterwarnings("ignore:.*(lbfgs|Stochastic Optimizer):sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("name", "params"), OPTIONS, ids=str)
def test_every_classifier_takes_awkward_data(name, params):
    prototype = configured(name, **params)
    for kind, (X, y) in AWKWARD.items():
        if (name, kind) == ("adaboost", "all constant"):
            with pytest.raises(ValueError, match="worse than random"):
                fitted(ClassifierFit, clone(prototype), X, y)
            continue
        ((scores, *_),) = fitted(ClassifierFit, clone(prototype), X, y).scores_each(X)
        assert scores.shape == (len(y), 3), kind
        if adapter_of(prototype).score_kind == "posterior":
            assert scores.min() >= 0, kind
            assert scores.sum(axis=1) == pytest.approx(1, abs=1e-12), kind
        # In their wide span all rows are equally far apart by Mahalanobis's distance.
        blind = name == "majority" or (kind, params.get("distance")) == ("wide", "mahalanobis")
        if not blind and kind not in ("scales", "all constant"):
            assert np.mean(scores.argmax(axis=1) == y) >= 0.75, kind


@pytest.mark.parametrize("step", [Pca(), Fisher(), KBest(3)], ids=str)
@pytest.mark.parametrize("kind", ["constant", "collinear", "one-hot", "wide", "a one-row class"])
def test_steps_keep_the_classes_of_awkward_data_apart(kind, step):
    X, y = AWKWARD[kind]
    reduced = step.fit_transform(X, y)
    assert configured("lda").fit(reduced, y).score(reduced, y) > 0.9


@pytest.mark.parametrize("name", ["lda", "qda", "rda", "gmm", "naive_bayes", "parzen", "subspace"])
def test_densities_generalise_from_more_columns_than_rows(name):
    X, y = blobs(sizes=(50, 50, 50), width=100, apart=1)
    assert configured(name).fit(X[:45], y[:45]).score(X[45:], y[45:]) > 0.9


SHARED = [
    (
        "classifier",
        "knn",
        [
            {"k": k, "weights": w, "ties": ties}
            for k in (1, 4, 30)
            for w, ties in (("uniform", "share"), ("distance", "share"), ("distance", "first"))
        ],
    ),
    (
        "regressor",
        "knn",
        [{"k": 2, "weights": "distance", "ties": "first"}, {"k": 9, "weights": "uniform", "ties": "share"}],
    ),
    ("classifier", "parzen", [{"bandwidth": width} for width in (0.1, None, 3)]),
    ("classifier", "lda", [{"shrinkage": 0}, {"shrinkage": 0.4}]),
    ("classifier", "qda", [{"shrinkage": 0.4}, {"shrinkage": 0}]),
    ("classifier", "rda", [{"blend": b, "shrinkage": s} for b in (0, 0.5, 1) for s in (0, 0.2)]),
    ("classifier", "subspace", [{"dimensions": size} for size in (1, None, 9)]),
    ("classifier", "boosting", [{"max_iter": 4}, {"max_iter": 1}]),
    ("regressor", "boosting", [{"max_iter": 2}, {"max_iter": 5}]),
    ("classifier", "forest", [{"n_estimators": size} for size in (3, 7, 1)]),
    ("classifier", "adaboost", [{"n_estimators": size} for size in (2, 6)]),
]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(("group", "name", "variants"), SHARED, ids=[f"{g}-{n}" for g, n, _ in SHARED])
def test_a_shared_fit_is_bit_identical_to_separate_fits(group, name, variants, form):
    X, y = blobs(sizes=(500, 400, 400), apart=0.5)
    training, queries = form(X[:100].round()), form(X[100:].round())
    prototype, fit = configured(name, group), ClassifierFit if group == "classifier" else RegressorFit
    assert set(variants[0]) == set(adapter_of(prototype).shared_params)
    with parallel_config(backend="threading", n_jobs=2):
        shared = fit(clone(prototype), variants, ABC)
        shared.fit(TrainingSet(training, y[:100]))
        together = [one.values for one in shared.scores_each(queries)]
    assert not np.array_equal(together[0], together[-1])
    for variant, scores in zip(variants, together, strict=True):
        alone = fitted(fit, clone(prototype).set_params(**variant), training, y[:100])
        assert np.array_equal(scores, alone.scores_each(queries)[0].values)
        method = {"posterior": "predict_proba", "discriminant": "decision_function", "value": "predict"}
        plain = getattr(alone.estimator, method[alone.kind])(X[100:].round())
        np.testing.assert_allclose(scores, plain.reshape(scores.shape), atol=1e-12)


def test_adaboost_that_stops_early_serves_every_size():
    X, y = blobs(sizes=(20, 20), apart=9)
    variants = [{"n_estimators": size} for size in (1, 5, 9)]
    shared = adapter_of(configured("adaboost"))
    shared.fit(TrainingSet(X, y), variants)
    assert len(shared.estimator.estimators_) < 5
    for variant, scores in zip(variants, shared.outputs_each(X, variants), strict=True):
        assert np.array_equal(scores, configured("adaboost", **variant).fit(X, y).decision_function(X))


@pytest.mark.parametrize(("name", "params"), [*OPTIONS, ("svm", {"kernel": "linear"})], ids=str)
def test_a_declared_vc_dimension_means_a_hyperplane(name, params):
    estimator = configured(name, **params)
    linear = (
        name in ("lda", "logistic")
        or params == {"kernel": "linear"}
        or (name, params) == ("nearest_mean", {})
    )
    assert adapter_of(estimator).is_linear == linear
    if linear:
        X, y = blobs(sizes=(40, 30), apart=0.5)
        decided = estimator.fit(X, y).predict(X)
        assert SVC(kernel="linear", C=1e6).fit(X, decided).score(X, decided) == 1


@pytest.mark.parametrize("name", ["lda", "svm", "nearest_mean", "knn"])
@pytest.mark.parametrize("present", [[1, 2], [2]])
def test_a_class_that_training_lacks_has_a_column_and_never_wins(name, present):
    X, y = blobs(apart=6)
    kept = np.isin(y, present)
    ((scores, *_),) = fitted(ClassifierFit, configured(name), X[kept], y[kept]).scores_each(X)
    assert np.array_equal(scores[kept].argmax(axis=1), y[kept])
    assert (scores[:, 0] < scores.max(axis=1)).all()


def test_class_weights_are_given_by_label():
    X, y = blobs()
    fit = fitted(ClassifierFit, LogisticRegression(class_weight={"c": 9}), X[y > 0], y[y > 0])
    peer = LogisticRegression(class_weight={1: 1, 2: 9}).fit(X[y > 0], y[y > 0])
    assert fit.scores_each(X)[0].values[:, 1:] == pytest.approx(peer.predict_proba(X))


@pytest.mark.parametrize("wrap", [lambda svm: svm, lambda svm: make_pipeline(None, svm)])
@pytest.mark.parametrize("classes", [3, 4])
def test_scores_for_pairs_of_classes_become_scikit_learns_for_each_class(wrap, classes):
    X, y = blobs(sizes=(60,) * classes, apart=0.2)
    peer = SVC().fit(X[:90], y[:90])
    for shape in ("ovo", "ovr"):
        fit = fitted(
            ClassifierFit, wrap(SVC(decision_function_shape=shape)), X[:90], y[:90], "abcd"[:classes]
        )
        ((scores, own, *_),) = fit.scores_each(X)
        assert scores == pytest.approx(peer.decision_function(X))
        assert np.array_equal(own, peer.predict(X))


@pytest.mark.parametrize("name", ["knn", "logistic", "svm"])
def test_several_labels_equal_a_classifier_for_each(name):
    X, y = blobs()
    labels = np.column_stack([y == 0, X[:, 0] > X[:, 1], np.zeros(len(y))]).astype(int)
    ((scores, *_),) = fitted(MultiLabelFit, configured(name), X, labels).scores_each(X)
    for column in (0, 1):
        peer = configured(name).fit(X, labels[:, column])
        expected = peer.decision_function(X) if name == "svm" else peer.predict_proba(X)[:, 1]
        assert scores[:, column] == pytest.approx(expected)
    assert (scores[:, 2] <= 0).all()


@pytest.mark.parametrize("name", ["kmeans", "gmm", "agglomerative"])
def test_clusterers_place_new_rows(name):
    X, y = blobs(apart=9)
    fit = fitted(ClustererFit, configured(name, "clusterer"), X[:70], None)
    ((scores, *_),) = fit.scores_each(X[70:])
    assert adjusted_rand_score(y[70:], scores[:, 0]) == 1
    assert fit.facts(X[70:], scores)["silhouette"] == pytest.approx(silhouette_score(X[70:], y[70:]))
