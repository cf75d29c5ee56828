"""What is fitted in the place of scikit-learn's estimators gives their results."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.svm import SVC, NuSVC

from prexp.learners import SVR
from prexp.learners.adapters import adapter_of
from prexp.learners.capabilities import TrainingSet
from prexp.learners.stand_ins import kernels, least_squares

MACHINES = [{"C": C, "gamma": gamma} for C in (0.3, 20) for gamma in ("scale", "auto", 0.02)]
PENALTIES = [{"alpha": alpha} for alpha in (0.003, 0.1, 30)]
CASES = [
    *((SVC(kernel=kernel, coef0=0.5, tol=1e-9), MACHINES) for kernel in ("rbf", "linear", "poly")),
    (SVC(kernel="sigmoid", tol=1e-9), [{"C": 0.3, "gamma": 0.01}, {"C": 0.3, "gamma": 0.002}]),
    (SVC(class_weight="balanced", decision_function_shape="ovo", tol=1e-9), MACHINES),
    (NuSVC(tol=1e-9), [{"nu": 0.1}, {"nu": 0.3}]),
    (SVR(tol=1e-9), [variant | {"epsilon": variant["C"] / 50} for variant in MACHINES]),
    (Ridge(), PENALTIES),
    (Ridge(fit_intercept=False), PENALTIES),
    (Lasso(max_iter=10**5), PENALTIES),
    (ElasticNet(positive=True, l1_ratio=0.3), PENALTIES),
]


def outputs(estimator, training, test, variants):
    adapter = adapter_of(adapter_of(clone(estimator)).stand_in())
    adapter.fit(training, variants)
    return adapter.outputs_each(test, variants), adapter.estimator.shares_


@pytest.mark.parametrize("form", ["tall", "wide", "weighted", "sparse", "past the bound"])
@pytest.mark.parametrize(("estimator", "variants"), CASES, ids=lambda one: type(one).__name__)
def test_it_gives_scikit_learns_results_and_the_same_bits_alone(estimator, variants, form, monkeypatch):
    random = np.random.default_rng(len(form))
    X = random.normal(0.3, 1, (90, 100 if form == "wide" else 6))
    y = X[:, 0] - X[:, 1] + random.normal(0, 0.5, 90)
    y = np.digitize(y, [-0.7, 0.7])[:60] if is_classifier(estimator) else y[:60]
    weights = random.uniform(0.5, 2, 60) if form == "weighted" else None
    weights = None if weights is None else weights / weights.mean()
    X = sparse.csr_matrix(X * (X > 0)) if form == "sparse" else X
    monkeypatch.setattr(kernels, "_TEST_ROWS_AT_ONCE", 16)
    if form == "past the bound":
        monkeypatch.setattr(kernels, "MOST_SIDE", 5)
        monkeypatch.setattr(least_squares, "MOST_SIDE", 5)
    training = TrainingSet(X[:60], y, weights=weights)

    together, shared = outputs(estimator, training, X[60:], variants)

    if form not in ("wide", "sparse"):
        assert shared == (form != "past the bound")
    for variant, ours in zip(variants, together, strict=True):
        theirs = clone(estimator).set_params(**variant).fit(X[:60], y, sample_weight=weights)
        if is_classifier(theirs):
            theirs.set_params(decision_function_shape="ovr")
        expected = (theirs.decision_function if is_classifier(theirs) else theirs.predict)(X[60:])
        np.testing.assert_allclose(ours, expected, atol=1e-5)
        np.testing.assert_array_equal(ours, outputs(estimator, training, X[60:], [variant])[0][0])


def test_rows_far_from_the_origin_keep_their_distances():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(80, 3)), np.arange(80) % 2
    near, far = (outputs(SVC(gamma=0.5), TrainingSet(X + at, y), X + at, [{}])[0][0] for at in (0, 1e8))
    np.testing.assert_allclose(far, near, atol=5e-3)


def test_a_grid_takes_one_product_a_fold_and_one_kernel_a_gamma(assessed, monkeypatch):
    counts = dict.fromkeys(["safe_sparse_dot", "_fill_kernel"], 0)

    def count(name, original):
        def counted(*args, **keys):
            counts[name] += 1
            return original(*args, **keys)

        monkeypatch.setattr(kernels, name, counted)

    for name in counts:
        count(name, getattr(kernels, name))
    assessed("dataset=wine", "classifier=svm", "classifier.C=1,10,100", "classifier.gamma=0.01,0.1")
    assert counts == {"safe_sparse_dot": 5 * 2, "_fill_kernel": 5 * 2 * 2}  # for training and for test rows


def test_a_subclass_and_unusual_settings_are_left_to_scikit_learn():
    for estimator in (type("Mine", (SVC,), {})(), SVC(kernel="precomputed"), Ridge(solver="lsqr")):
        assert adapter_of(estimator).stand_in() is estimator
