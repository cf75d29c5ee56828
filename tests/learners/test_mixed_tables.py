"""Rare categories, gaps that carry information, and extreme numbers."""

import numpy as np
import pytest
from numerics_support import blobs
from scipy import sparse, stats
from scipy.special import softmax
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

import prexp
from prexp.core.errors import UsageError
from prexp.core.magnitudes import check_magnitudes
from prexp.learners import GMM, HMM, KNN, LDA, QDA, RDA, NaiveBayes, NearestMean, Parzen, Subspace
from prexp.learners.discrete import least_variances

X, Y = blobs()
QUIET = ["tracking=none", "workers=1"]
FLOORED = [QDA(), RDA(), GMM(random_state=0), NaiveBayes(), NaiveBayes("gamma")]


def with_rare_levels(rows):
    """Two telling numbers, and 60 rare levels that are mostly seen in the smaller class."""
    random = np.random.RandomState(0)
    y = (random.rand(rows) < 0.35).astype(int)
    has_level = random.rand(rows) < np.where(y, 0.3, 0.1)
    levels = np.where(has_level, random.randint(1, 61, rows), 0)
    return np.column_stack([random.randn(rows, 2) + 1.5 * y[:, None], np.eye(61)[levels]]), y


@pytest.mark.parametrize("estimator", FLOORED, ids=str)
def test_rare_levels_do_not_outweigh_the_other_columns(estimator):
    rows, y = with_rare_levels(1600)

    def accuracy(estimator, columns):
        return clone(estimator).fit(rows[:600, :columns], y[:600]).score(rows[600:, :columns], y[600:])

    assert accuracy(estimator, 63) > accuracy(estimator, 2) - 0.03
    assert accuracy(clone(estimator).set_params(variance_floor=0), 63) < accuracy(estimator, 2) - 0.06


@pytest.mark.parametrize("estimator", FLOORED, ids=str)
def test_the_floor_leaves_continuous_columns_as_they_are(estimator):
    bare = clone(estimator).set_params(variance_floor=0)
    assert np.array_equal(clone(estimator).fit(X, Y).predict_proba(X), bare.fit(X, Y).predict_proba(X))


@pytest.mark.parametrize("estimator", [QDA(), NaiveBayes()], ids=str)
def test_only_a_variance_below_the_floor_is_raised(estimator):
    column = np.repeat([0.0, 10, 0, 10], [99, 1, 50, 50])[:, None]
    densities = stats.norm([0.1, 5], [np.sqrt(0.08 * 10**2), 5]).logpdf([[0], [10]])
    posteriors = estimator.fit(column, np.repeat([0, 1], 100)).predict_proba([[0], [10]])
    assert posteriors == pytest.approx(softmax(densities, axis=1))


def test_the_step_of_a_column_is_the_median_gap_between_its_few_values():
    rows = np.arange(400)
    outlier = np.where(rows == 399, 999, rows % 4)
    columns = np.column_stack([rows % 2 * 3, outlier, np.maximum(rows, 300), np.ones(400)])
    assert least_variances(columns, 0.5).tolist() == [4.5, 0.5, 0, 0]


def test_titanic(reference, study):
    data = ["dataset=file", f"dataset.path={reference / 'titanic.csv'}", "dataset.target=Survived"]
    assert prexp.sweep([*data, "classifier=qda,rda,gmm,naive_bayes", *QUIET])["accuracy"].min() > 0.73


def test_a_gap_that_tells_the_class_is_learnt(saved):
    random = np.random.RandomState(0)
    ill = np.arange(300) % 2
    measured = random.rand(300) < np.where(ill, 0.9, 0.1)
    data = saved({"lactate": np.where(measured, random.randn(300), np.nan), "ill": ill})
    table = prexp.sweep([*data, "classifier=logistic", "preprocess.mark_gaps=true,false", *QUIET])
    unmarked, marked = sorted(table["roc_auc"])
    assert unmarked < 0.65 and marked > 0.85


VECTOR_LEARNERS = [
    *(*FLOORED, LDA(), NaiveBayes("bernoulli"), Parzen(), Subspace()),
    *(NearestMean(distance) for distance in ("euclidean", "manhattan", "cosine")),
    *(KNN(5, distance, "distance") for distance in ("euclidean", "manhattan", "cosine", "mahalanobis")),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e200, 1e-200])
@pytest.mark.parametrize("estimator", VECTOR_LEARNERS, ids=str)
def test_own_learners_take_extreme_numbers(estimator, unit):
    rows = np.column_stack([X, np.arange(110) % 9 == 0, np.arange(110) > 105])
    method = "predict_proba" if hasattr(estimator, "predict_proba") else "predict"
    for form in (np.asarray, sparse.csr_matrix) if estimator.takes_sparse else (np.asarray,):
        ordinary = getattr(clone(estimator).fit(form(rows[:80]), Y[:80]), method)(form(rows[80:]))
        fitted = clone(estimator).fit(form(rows[:80] * unit), Y[:80])
        np.testing.assert_allclose(getattr(fitted, method)(form(rows[80:] * unit)), ordinary, atol=1e-7)


@pytest.mark.parametrize("unit", [1e200, 1e-200])
@pytest.mark.parametrize("estimator", [KNN(3, "dtw", "distance"), HMM(2, random_state=0)], ids=str)
def test_learners_of_sequences_take_extreme_numbers(estimator, unit):
    sequences, y = X[:96, :2].reshape(16, 6, 2), np.arange(10) % 2
    ordinary = clone(estimator).fit(sequences[:10], y).predict_proba(sequences[10:])
    extreme = clone(estimator).fit(sequences[:10] * unit, y).predict_proba(sequences[10:] * unit)
    np.testing.assert_allclose(extreme, ordinary, atol=1e-7)


def test_a_bandwidth_is_in_the_units_of_the_inputs():
    extreme = Parzen(0.5e200).fit(X * 1e200, Y).predict_proba(X * 1e200)
    assert extreme == pytest.approx(Parzen(0.5).fit(X, Y).predict_proba(X))
    with pytest.raises(UsageError, match="out of all proportion"):
        Parzen(0.5).fit(X * 1e200, Y).predict(X)


def test_columns_that_cannot_be_added_up_are_refused_only_where_they_would_be():
    unlike = X * [1e-200, 1, 1, 1e200]
    assert LDA().fit(unlike, Y).predict_proba(unlike) == pytest.approx(LDA().fit(X, Y).predict_proba(X))
    with pytest.raises(UsageError, match=r"too unlike in size.*preprocess\.scale=standard"):
        KNN().fit(unlike, Y)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_extreme_numbers_are_refused_for_an_estimator_that_does_not_declare_them(unit, form):
    check_magnitudes(DecisionTreeClassifier(), form(np.vstack([X, X * 1e-200]) * [0, 1e-20, 1, 1e20]))
    check_magnitudes(LDA(), form(X * unit))
    with pytest.raises(UsageError, match=r"DecisionTreeClassifier .* about \de[+-]200\. Scale them"):
        check_magnitudes(DecisionTreeClassifier(), form(X * [1, unit, 1, 1]))


def few_rows(each, width, classes=2):
    """Training rows and test rows, with their classes, whose means lie about 4 apart."""
    random = np.random.RandomState(0)
    y = np.arange(each * classes + 2000) % classes
    rows = random.randn(len(y), width) + random.randn(classes, width)[y] * np.sqrt(8 / width)
    return (rows[:-2000], y[:-2000]), (rows[-2000:], y[-2000:])


@pytest.mark.parametrize(("learner", "each"), [(LDA, 22), (RDA, 22), (QDA, 43)])
def test_barely_more_rows_than_dimensions(learner, each):
    training, test = few_rows(each, 40)
    assert learner().fit(*training).score(*test) > 0.85
    assert learner(rows_per_dimension=0).fit(*training).score(*test) < 0.8


def test_naive_bayes_widens_a_small_class_whose_rows_agree_by_chance():
    column = np.array([0, 1e-3, -3, -1, 1, 2, 3, 5])[:, None]
    pooled = (2 * column[:2].var() + 6 * column[2:].var()) / 8
    densities = stats.norm([5e-4, column[2:].mean()], np.sqrt([pooled / 3, column[2:].var()])).pdf(0.5)
    posteriors = NaiveBayes().fit(column, np.repeat([0, 1], [2, 6])).predict_proba([[0.5]])
    assert posteriors[0] == pytest.approx(densities * [2, 6] / (densities @ [2, 6]))


def test_rare_indicators_do_not_narrow_parzens_window():
    rows, y = with_rare_levels(600)
    shares = rows[:, 2:].mean(axis=0)
    dimensions = 2 + np.sum(4 * shares * (1 - shares)) + np.sum(shares == 0)
    spread = np.sqrt(rows[:, :2].var(axis=0).sum() / (2 + np.sum(shares == 0)))
    assert Parzen().fit(rows, y).scott_bandwidth_ == pytest.approx(spread * 600 ** (-1 / (dimensions + 4)))
    plain = np.sqrt(rows.var(axis=0).mean()) * 600 ** (-1 / 67)
    assert Parzen(scott_columns="all").fit(rows, y).scott_bandwidth_ == pytest.approx(plain)
