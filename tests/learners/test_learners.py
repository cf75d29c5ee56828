"""prexp's own estimators against scikit-learn, scipy and closed forms."""

import subprocess
import sys

import numpy as np
import pytest
from numerics_support import blobs
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import discriminant_analysis, naive_bayes, neighbors, svm
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from prexp import features, learners
from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.learners import GMM, HMM, KNN, LDA, QDA, RDA, NaiveBayes, NearestMean, Parzen, Subspace
from prexp.learners.semi_supervised import semi_supervised

X, Y = blobs()
QUERIES = X[:40] + np.random.RandomState(1).randn(40, 4) / 2
CLASSES = [X[code == Y] for code in range(3)]


def bayes(log_densities):
    return softmax(np.column_stack(log_densities) + np.log(np.bincount(Y)), axis=1)


# All but the last two take no matrices.
CHECKED_APART = ("HMM", "Grammar", "Sequential", "MLPRegressor", "SVR")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        *(getattr(learners, name)() for name in learners.__all__ if name not in CHECKED_APART),
        learners.MLPRegressor(hidden_layer_sizes=[10], learning_rate_init=0.05, max_iter=30),
        learners.SVR(gamma="auto", tol=1e-12),  # or weights are not quite the same as repeated rows
        *(NaiveBayes("gamma"), NaiveBayes("bernoulli")),
        *(getattr(features, name)() for name in features.__all__),
    ],
    ids=str,
)
def test_scikit_learns_estimator_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"} == {}


@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (LDA(), discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr")),
        (RDA(blend=0), discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr")),
        (QDA(), discriminant_analysis.QuadraticDiscriminantAnalysis()),
        (GMM(1, regularisation=1e-12), discriminant_analysis.QuadraticDiscriminantAnalysis()),
        (GMM(1, "diag", 1e-12), naive_bayes.GaussianNB()),
        (NaiveBayes(), naive_bayes.GaussianNB()),
        (NaiveBayes("bernoulli", 0.5), naive_bayes.BernoulliNB(alpha=0.5)),
        (KNN(7), neighbors.KNeighborsClassifier(7)),
        (KNN(7, weights="distance"), neighbors.KNeighborsClassifier(7, weights="distance")),
        (
            KNN(7, "cosine", "distance"),
            neighbors.KNeighborsClassifier(7, weights="distance", metric="cosine"),
        ),
        (KNN(7, "manhattan", "distance"), neighbors.KNeighborsClassifier(7, weights="distance", p=1)),
    ],
    ids=str,
)
def test_posteriors_agree_with_scikit_learn(ours, peer):
    queries = np.vstack([QUERIES, X[:3]])
    expected = peer.fit(X, Y).predict_proba(queries)
    np.testing.assert_allclose(ours.fit(X, Y).predict_proba(queries), expected, atol=1e-6)


@pytest.mark.parametrize(("blend", "shrinkage"), [(0.3, 0), (0.3, 0.2), (0, 1), (1, 0.5)])
def test_rda_is_friedmans_blend_on_standardised_columns(blend, shrinkage):
    scaled = StandardScaler().fit(X).transform
    own = [np.cov(scaled(rows).T, bias=True) for rows in CLASSES]
    densities = []
    for rows, covariance in zip(CLASSES, own, strict=True):
        mixed = blend * covariance + (1 - blend) * np.average(own, axis=0, weights=np.bincount(Y))
        shrunk = (1 - shrinkage) * mixed + shrinkage * np.trace(mixed) / 4 * np.eye(4)
        densities.append(stats.multivariate_normal(scaled(rows).mean(axis=0), shrunk).logpdf(scaled(QUERIES)))
    assert RDA(blend, shrinkage).fit(X, Y).predict_proba(QUERIES) == pytest.approx(bayes(densities))


@pytest.mark.parametrize("bandwidth", [0.3, 2.0, None])
def test_parzen_agrees_with_kernel_density(bandwidth):
    width = bandwidth or np.sqrt(X.var(axis=0).mean()) * len(X) ** (-1 / 8)
    peer = neighbors.KernelDensity(bandwidth=width, leaf_size=len(X))
    expected = bayes([peer.fit(rows).score_samples(QUERIES) for rows in CLASSES])
    assert Parzen(bandwidth).fit(X, Y).predict_proba(QUERIES) == pytest.approx(expected)


@pytest.mark.parametrize("offset", [7, 100])
def test_gamma_agrees_with_scipy(offset):
    fitted = [(rows.mean(axis=0) + offset, rows.var(axis=0)) for rows in CLASSES]
    densities = [stats.gamma(m**2 / v, scale=v / m).logpdf(X + offset).sum(axis=1) for m, v in fitted]
    ours = NaiveBayes("gamma").fit(X + offset, Y).predict_proba(X + offset)
    assert ours == pytest.approx(bayes(densities))


def test_gamma_far_from_zero_is_gaussian():
    ours = NaiveBayes("gamma").fit(X + 1e9, Y).predict_proba(QUERIES + 1e9)
    np.testing.assert_allclose(ours, naive_bayes.GaussianNB().fit(X, Y).predict_proba(QUERIES), atol=1e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("distance", "name"), [("euclidean", "euclidean"), ("manhattan", "cityblock"), ("cosine", "cosine")]
)
@pytest.mark.parametrize("unit", [1, 1e-20])
def test_nearest_mean_gives_minus_the_distance(unit, distance, name, form):
    means = neighbors.NearestCentroid().fit(X, Y).centroids_
    ours = NearestMean(distance).fit(form(X * unit), Y).decision_function(form(QUERIES * unit))
    np.testing.assert_allclose(ours, -cdist(QUERIES * unit, means * unit, name))


def test_subspace_gives_minus_the_residual_of_pca():
    fits = [PCA(2).fit(rows) for rows in CLASSES]
    lengths = [
        np.linalg.norm(QUERIES - pca.inverse_transform(pca.transform(QUERIES)), axis=1) for pca in fits
    ]
    assert Subspace().fit(X, Y).decision_function(QUERIES) == pytest.approx(-np.column_stack(lengths))


def scores_after(change, estimator):
    fitted = clone(estimator).fit(change(X), Y)
    return getattr(fitted, "predict_proba", getattr(fitted, "decision_function", None))(change(QUERIES))


UNIT_FREE = [LDA(), QDA(), RDA(0.5, 0.1), NaiveBayes(), GMM(random_state=0), KNN(distance="mahalanobis")]


@pytest.mark.parametrize("estimator", [*UNIT_FREE, NaiveBayes("gamma")], ids=str)
def test_column_units_and_constant_columns_do_not_move_the_answer(estimator):
    def changed(rows):
        return np.column_stack([rows * [1e-9, 1, 1e4, 1e9], np.full(len(rows), 0.1)])

    np.testing.assert_allclose(scores_after(changed, estimator), scores_after(np.array, estimator), atol=1e-7)


@pytest.mark.parametrize("estimator", [*UNIT_FREE, Parzen(), KNN(), NearestMean(), Subspace()], ids=str)
def test_a_huge_offset_does_not_move_the_answer(estimator):
    moved = scores_after(lambda rows: rows + 1e10, estimator)
    np.testing.assert_allclose(moved, scores_after(np.array, estimator), atol=1e-3)


@pytest.mark.parametrize("estimator", [LDA(), QDA(), RDA()], ids=str)
def test_collinear_columns_do_not_move_the_answer(estimator):
    padded = scores_after(lambda rows: np.column_stack([rows, rows[:, 0], rows @ [1, 2, 3, 4]]), estimator)
    np.testing.assert_allclose(padded, scores_after(np.array, estimator), atol=1e-9)


def test_published_vowel_errors(reference):
    training, test = (
        np.loadtxt(reference / f"vowel.{part}", delimiter=",", skiprows=1) for part in ("train", "test")
    )
    fitted = [one.fit(training[:, 2:], training[:, 1]) for one in (LDA(), QDA(), KNN(1), RDA(0.9))]
    assert [np.sum(one.predict(test[:, 2:]) != test[:, 1]) for one in fitted] == [257, 244, 202, 209]


def test_a_tied_vote_goes_to_the_first_class_and_k_is_limited():
    assert KNN(2).fit([[0], [3]], ["b", "a"]).predict([[0]]).tolist() == ["a"]
    with pytest.raises(UsageError, match="k=3 is more than the 2 training rows"):
        KNN(3).fit([[0], [3]], ["b", "a"]).predict([[0]])


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine"])
def test_left_out_scores_equal_a_fit_without_the_row(distance):
    rows, y, variant = np.sign(X[:40, :3]), Y[:40], {"k": 3, "weights": "distance"}
    model = KNN(distance=distance, **variant)
    (ours,) = model.fit(rows, y).left_out_scores(np.arange(40), [variant])
    refits = [model.fit(np.delete(rows, i, 0), np.delete(y, i)).predict_proba(rows[[i]]) for i in range(40)]
    assert np.array_equal(ours, np.vstack(refits))


@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (learners.KNNRegressor(4, weights="distance"), neighbors.KNeighborsRegressor(4, weights="distance")),
        (learners.SVR(tol=1e-9), TransformedTargetRegressor(svm.SVR(tol=1e-9), transformer=StandardScaler())),
    ],
)
def test_regressors_agree_with_scikit_learn(ours, peer):
    target = 1000 * X[:, 0] * X[:, 1] + 5000
    assert ours.fit(X, target).predict(QUERIES) == pytest.approx(peer.fit(X, target).predict(QUERIES), 1e-5)


SEQUENCES = {
    "one frame each": lambda random, code: random.randn(1, 2) + 9 * code,
    "short": lambda random, code: random.randn(random.randint(1, 4), 2) + 9 * code,
    "constant": lambda random, code: np.full((6, 2), code * 1e-6),
    "a constant channel": lambda random, code: (random.randn(12, 2) + 9 * code) * [1e6, 0],
}


@pytest.mark.parametrize("covariance", ["diag", "full", "tied", "spherical"])
@pytest.mark.parametrize("kind", SEQUENCES)
@pytest.mark.parametrize("each", [1, 4])
def test_hmm_on_short_constant_or_few_sequences(each, kind, covariance):
    random, y = np.random.RandomState(0), [0, 1] * each
    sequences = [SEQUENCES[kind](random, code) for code in y]
    model = HMM(covariance=covariance, iterations=5, random_state=0).fit(sequences, y)
    assert model.predict_proba(sequences) == pytest.approx(np.eye(2)[y], abs=0.01)


def test_hmm_tells_apart_classes_that_differ_only_in_order():
    random, y = np.random.RandomState(0), np.arange(20) % 2
    patterns = np.array([[0] * 8 + [5] * 8, [0, 5] * 8])
    sequences = list(patterns[y][..., None] + random.randn(20, 16, 1))
    assert np.array_equal(HMM(2, random_state=0).fit(sequences[:10], y[:10]).predict(sequences[10:]), y[10:])


def test_label_spreading_gives_class_shares_where_no_label_reaches():
    rows = np.array([[0.0], [0.1], [0.2], [0.3], [50], [50.1], [50.2]])
    model = semi_supervised(schema.Supervision(method="label_spreading", neighbours=2), None, 7)
    model.fit(rows, np.array([0, 0, 0, 1, -1, -1, -1]))
    assert model.predict_proba(rows[[0, 5]]) == pytest.approx(np.array([[1, 0], [0.75, 0.25]]), abs=0.01)


def test_own_estimators_import_without_hydra_or_mlflow():
    code = (
        "import sys; from prexp.learners import *; from prexp.features import *;"
        "print({'hydra', 'omegaconf', 'mlflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
