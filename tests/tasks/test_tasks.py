import numpy as np
import pytest
from numerics_support import measured
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from prexp.distances import structural as structures


def values(assessment, *names):
    return [measured(assessment, name) for name in names]


def predicted_by(model, job, **keys):
    X, y = job.task.dataset.inputs.numbers, job.task.dataset.targets
    folds = [(split.train, split.test) for split in job.resampling.splits]
    return cross_val_predict(make_pipeline(StandardScaler(), model), X, y, cv=folds, **keys)


def test_a_default_run_equals_the_plain_scikit_learn_script(assessed):
    (one,) = assessed("dataset=wine", "classifier=logistic")
    X, y = one.dataset.inputs.numbers, one.dataset.targets
    model, folds = (
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        StratifiedKFold(5, shuffle=True, random_state=0),
    )
    posteriors = cross_val_predict(model, X, y, cv=folds, method="predict_proba")
    np.testing.assert_allclose(one.prediction.scores, posteriors[one.prediction.rows], atol=1e-9)
    decisions = posteriors.argmax(axis=1)
    expected = [
        metrics.accuracy_score(y, decisions),
        metrics.f1_score(y, decisions, average="macro"),
        metrics.log_loss(y, posteriors),
    ]
    assert values(one, "accuracy", "f1", "log_loss") == pytest.approx(expected)


def test_regression_equals_scikit_learn(planned, assessed):
    overrides = ["dataset=diabetes", "regressor=least_squares"]
    (job,), (one,) = planned(*overrides).jobs, assessed(*overrides)
    y, theirs = job.task.dataset.targets, predicted_by(LinearRegression(), job)
    expected = [
        score(y, theirs)
        for score in (metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score)
    ]
    assert values(one, "rmse", "mae", "r2") == pytest.approx(expected)


def test_with_fewer_rows_than_parameters_least_squares_fits_exactly_and_ridge_does_not(figures):
    wide = ["dataset=diabetes", "preprocess=polynomial", "splitter.train_share=0.1", "metric=generalisation"]
    exact, penalised = figures("train_rmse", *wide, "regressor=least_squares,ridge")
    assert exact < 1e-6 < 1 < penalised


def test_bias_and_variance_add_up_to_the_error(assessed):
    resampled = ["splitter=bootstrap", "metric=generalisation"]
    for one in assessed("dataset=sine", "regressor=knn", "regressor.k=1,20", *resampled):
        bias, variance, error = values(one, "squared_bias", "variance", "mse")
        assert bias + variance == pytest.approx(error) and variance > 0
    bias, variance, error = values(
        *assessed("classifier=tree", *resampled), "bias", "net_variance", "error_rate"
    )
    assert bias + variance == pytest.approx(error) and variance != 0


def test_vapniks_bound_is_given_where_the_dimension_is_known(assessed):
    data = ["dataset=gaussians", "metric=generalisation"]
    linear, neighbours = assessed(*data, "classifier=lda,knn")
    training, bound = values(linear, "train_error", "vapnik_bound")
    assert bound == pytest.approx(
        training + np.sqrt((3 * (np.log(2 * 1600 / 3) + 1) - np.log(0.05 / 4)) / 1600)
    )
    assert np.isnan(values(neighbours, "vapnik_bound")[0])
    assert values(*assessed(*data, "metric.vc_dimension=50"), "vapnik_bound")[0] > bound


@pytest.mark.parametrize(
    ("name", "model"),
    [("logistic", OneVsRestClassifier(LogisticRegression())), ("knn", KNeighborsClassifier())],
)
def test_multi_label_equals_scikit_learn(planned, assessed, name, model):
    (job,), (one,) = (
        planned("dataset=tags", f"classifier={name}").jobs,
        assessed("dataset=tags", f"classifier={name}"),
    )
    y, theirs = job.task.dataset.targets, predicted_by(model, job)
    expected = [metrics.hamming_loss(y, theirs), metrics.accuracy_score(y, theirs)]
    expected += [
        metrics.f1_score(y, theirs, average="micro"),
        metrics.precision_score(y, theirs, average="macro"),
    ]
    assert values(one, "hamming_loss", "subset_accuracy", "f1_micro", "precision_macro") == pytest.approx(
        expected
    )


@pytest.mark.parametrize("classifier", ["lda", "svm"])
def test_each_label_has_its_own_costs(assessed, classifier):
    plain, dear = "[[0,1],[1,0]]", "[[0,1],[9,0]]"
    (one,) = assessed(
        "dataset=tags", f"classifier={classifier}", f"cost.per_label=[{dear},{plain},{plain},{plain}]"
    )
    np.testing.assert_array_equal(one.decisions.final, one.prediction.scores > [0.1, 0.5, 0.5, 0.5])


def test_clustering_equals_scikit_learns_metrics_and_needs_no_target(assessed, saved):
    (one,) = assessed("dataset=wine", "clusterer=agglomerative")
    X, found = StandardScaler().fit_transform(one.dataset.inputs.numbers), one.values
    expected = [metrics.silhouette_score(X, found), metrics.normalized_mutual_info_score(one.truth, found)]
    assert values(one, "silhouette", "nmi") == pytest.approx(expected)
    blobs = np.random.default_rng(0).normal(np.repeat([0, 8, 16], 40)[:, None], size=(120, 2))
    data = [*saved({"a": blobs[:, 0], "b": blobs[:, 1]}), "dataset.target=none"]
    mixtures = assessed(*data, "clusterer=gmm", "clusterer.clusters=2,3,6")
    assert np.argmin([values(one, "bic") for one in mixtures]) == 1


def test_rows_with_an_empty_target_are_learnt_from_but_never_tested(assessed, saved):
    from sklearn.datasets import make_moons

    X, y = make_moons(400, noise=0.05, random_state=0)
    labels = np.where(np.arange(400) < 14, np.array(["a", "b"])[y], "")
    data = [*saved({"u": X[:, 0], "v": X[:, 1], "y": labels}), "classifier=lda", "splitter=loo"]
    alone, spread = assessed(*data, "supervision=supervised,label_spreading")
    assert list(spread.prediction.rows) == list(range(14))
    assert values(spread, "accuracy")[0] == 1 > values(alone, "accuracy")[0]


def test_a_distance_is_computed_once_for_all_folds_and_all_k(assessed, monkeypatch):
    pairs, edit = [], structures.STRUCTURE_DISTANCES["edit"]

    def counted(left, right):
        pairs.append(len(left) * len(right))
        return edit.between(left, right)

    monkeypatch.setitem(
        structures.STRUCTURE_DISTANCES, "edit", structures.StructureDistance("string", "rapidfuzz", counted)
    )
    assessed("dataset=strings", "dataset.rows=100", "classifier.distance=edit", "classifier.k=1,3,5")
    assert sum(pairs) == (100**2 - 5 * 20**2) / 2


def test_discriminants_rank_rows_by_their_lead_and_not_by_their_distance(assessed):
    (one,) = assessed("dataset=breast_cancer", "classifier=nearest_mean", "splitter=holdout")
    lead = one.prediction.scores[:, 1] - one.prediction.scores[:, 0]
    assert values(one, "roc_auc") == [pytest.approx(metrics.roc_auc_score(one.truth, lead))]
    assert values(one, "roc_auc")[0] > 0.95
