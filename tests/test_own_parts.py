"""Users' estimators, steps, splitters, metrics and plots, given as objects."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as sampling_pipeline
from matplotlib.figure import Figure
from numerics_support import blobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import prexp
from prexp.learners import KNN

QUIET = ["tracking=none", "workers=1"]
HOLDOUT = ["splitter=holdout", *QUIET]


@pytest.fixture
def table(study):
    X, y = blobs(sizes=(90, 45), width=2, apart=0.8)
    frame = pd.DataFrame(X.round(2), columns=["a", "b"])
    frame["town"] = np.where((np.arange(135) % 3 == 0) ^ (y == 1), "east", "west")
    frame.loc[::6, "a"] = None
    return frame.assign(y=y)


def by_name():
    return make_column_transformer(
        (KNNImputer(), ["a", "b"]), (OneHotEncoder(handle_unknown="ignore"), ["town"])
    )


def in_file_order(result, column):
    return result.predictions.sort_values("row")[column].to_numpy()


def test_an_estimators_own_predict_decides_until_costs_have_a_say(table):
    models = {str(at): FixedThresholdClassifier(LogisticRegression(), threshold=at) for at in (0.01, 0.99)}
    assert list(prexp.sweep(HOLDOUT, table, classifier=models)["recall"]) == [1, 0]
    costly = prexp.sweep(
        [*HOLDOUT, "cost.labels=[0,1]", "cost.matrix=[[0,1],[2,0]]"], table, classifier=models
    )
    assert 0 < costly["recall"][0] == costly["recall"][1] < 1


def test_a_method_that_is_overridden_is_called(study):
    class Contrary(KNN):
        def predict_proba(self, X):
            return super().predict_proba(X)[:, ::-1]

    plain, contrary = (
        prexp.sweep(["dataset=gaussians", "classifier.k=3,9", *HOLDOUT], classifier=one())
        for one in (KNN, Contrary)
    )
    for metric in ("accuracy", "roc_auc"):
        assert list(contrary[metric]) == pytest.approx(list(1 - plain[metric]))


def test_scores_for_pairs_and_scores_that_show_only_after_the_fit(study):
    models = {
        "pairs": make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo")),
        "stack": StackingClassifier([("bayes", GaussianNB())]),
    }
    found = prexp.sweep(["dataset=wine", *HOLDOUT], classifier=models)
    assert found["accuracy"].min() > 0.9 and found["roc_auc"].min() > 0.98


def test_nothing_is_inferred_from_the_name_of_a_class_or_a_parameter(study):
    class LDA(ClassifierMixin, BaseEstimator):
        def __init__(self, clusters=None, library="fast", takes="ages", k=10**6):
            self.clusters, self.library, self.takes, self.k = clusters, library, takes, k

        def fit(self, X, y):
            self.tree_, self.classes_ = DecisionTreeClassifier().fit(X, y), np.unique(y)
            return self

        def predict(self, X):
            return self.tree_.predict(X)

    metrics = prexp.run(["dataset=gaussians", "metric=generalisation", *HOLDOUT], classifier=LDA()).metrics
    assert metrics["train_error"] == 0 and np.isnan(metrics["vapnik_bound"])


@pytest.mark.parametrize("key", ["n_neighbors", "kneighborsclassifier__n_neighbors"])
def test_one_standard_error_takes_the_most_neighbours(study, key):
    model = make_pipeline(KNeighborsClassifier()) if "__" in key else KNeighborsClassifier()
    grid = ["selection=nested", "selection.choose=one_se", f"+selection.grid.classifier.{key}=[41,43,45]"]
    assert prexp.run(["dataset=gaussians", *grid, *HOLDOUT], classifier=model).chosen == [
        {f"classifier.{key}": 45}
    ]


@pytest.mark.parametrize("raw", [["preprocess=raw"], []])
def test_a_pipeline_on_named_columns_equals_scikit_learn_by_hand(table, raw):
    model, folds = make_pipeline(by_name(), GaussianNB()), KFold(3)
    expected = cross_val_predict(model, table.drop(columns="y"), table["y"], cv=folds, method="predict_proba")
    # KNNImputer breaks its ties by the order of the rows.
    result = prexp.run([*raw, "row_order=file", *QUIET], table, classifier=model, splitter=folds)
    assert in_file_order(result, "posterior_1") == pytest.approx(expected[:, 1])
    with pytest.raises(prexp.UsageError, match="does its own encoding"):
        prexp.run(["preprocess=minmax", *QUIET], table, classifier=model)


def test_a_step_that_imputes_gets_the_gaps(table):
    plain, imputed = (
        prexp.run(HOLDOUT, table, classifier=GaussianNB(), **more)
        for more in ({}, {"preprocess": KNNImputer()})
    )
    assert not np.allclose(in_file_order(plain, "posterior_1"), in_file_order(imputed, "posterior_1"))


@pytest.mark.parametrize(
    "steps", [SMOTE(), sampling_pipeline(SMOTE(), StandardScaler())], ids=["alone", "in a pipeline"]
)
def test_a_sampler_changes_the_training_rows_and_no_others(table, steps):
    result = prexp.run(["classifier=majority", *QUIET], table, preprocess=steps)
    assert list(in_file_order(result, "posterior_1")) == [0.5] * len(table)


def test_held_out_rows_reach_nothing_through_a_users_splitters_sampler_and_raw_pipeline(table):
    table["who"] = np.arange(len(table)) // 3

    class LastGroups:
        def split(self, X, y, groups):
            assert list(X.columns) == ["a", "b", "town"]
            yield np.flatnonzero(groups < 33), np.flatnonzero(groups >= 33)

    def run(frame):
        overrides = ["preprocess=raw", "dataset.target=y", "dataset.group=who", "cost.reject=0.3", *QUIET]
        overrides += ["selection=nested", "+selection.grid.classifier.k=[1,3,9]"]
        parts = {
            "splitter": LastGroups(),
            "inner_splitter": GroupKFold(3),
            "preprocess": [by_name(), SMOTE()],
        }
        return prexp.run(overrides, frame, **parts)

    changed, kept = table.copy(), slice(0, None, 2)
    changed.loc[99:, "y"] = 1 - changed.loc[99:, "y"]
    changed.loc[100::2, ["a", "b", "town"]] = [1e3, -1e3, "abroad"]
    before, after = run(table), run(changed)
    said = ["decision", "posterior_0", "posterior_1"]
    pd.testing.assert_frame_equal(
        before.predictions[said][kept], after.predictions[said][kept], check_exact=True
    )
    assert before.table("validation_curve").equals(after.table("validation_curve"))
    assert not before.predictions[said].equals(after.predictions[said])


def test_a_splitter_that_would_leak_or_fails_is_refused(table):
    class Giving:
        def __init__(self, *pairs):
            self.pairs = pairs

        def split(self, X, y, groups):
            return iter(self.pairs)

    refusals = {
        "1 row in both parts": Giving(([0, 1, 2], [2, 3])),
        "a part with no rows": Giving((np.arange(9), np.arange(0))),
        "gave no split": Giving(),
        "IndexError": Giving(([0, 1], [999])),
        "split method": GaussianNB(),
    }
    for message, splitter in refusals.items():
        with pytest.raises(prexp.UsageError, match=message):
            prexp.run(QUIET, table, splitter=splitter)
    grouped = table.assign(who=np.arange(len(table)) % 20)
    with pytest.raises(prexp.UsageError, match=r"groups of dataset\.group on both sides"):
        prexp.run(["dataset.target=y", "dataset.group=who", *QUIET], grouped, splitter=KFold(3))


def test_a_users_splitter_follows_the_seed_and_is_tested_as_its_splits_allow(study):
    rows = [
        list(prexp.run([f"seed={seed}", *QUIET], splitter=ShuffleSplit(2)).predictions["row"])
        for seed in (0, 0, 1)
    ]
    assert rows[0] == rows[1] != rows[2]
    found = prexp.sweep(["classifier.k=5,140", "preprocess=none", *QUIET], splitter=LeaveOneOut())
    assert "paired test over rows" in found.attrs["verdict"]


def test_a_metric_asks_for_groups_weights_and_scores(table):
    def probe(truth, decisions, groups, weights, scores):
        return len(set(groups)) + weights.sum() + scores.mean()

    grouped = ["dataset.target=y", "dataset.group=who", *QUIET]
    result = prexp.run(grouped, table.assign(who=np.arange(135) % 20), metric=probe)
    assert result.metrics["probe"] == pytest.approx(20 + 135 + result.predictions["posterior_1"].mean())
    with pytest.raises(prexp.UsageError, match=r"dataset\.group"):
        prexp.run(QUIET, table, metric=probe)


def test_an_interval_is_cut_only_at_the_metrics_own_bounds(study):
    def ends(*overrides, **parts):
        ranking = prexp.run([*overrides, *QUIET], **parts).table("ranking")
        return [ranking["low"][0], ranking["high"][0]]

    noise = ["dataset=gaussians", "dataset.means=[[0,0],[0.25,0]]", "dataset.rows=200"]
    assert ends(*noise, "metric.rank=own", metric={"own": matthews_corrcoef})[0] < 0
    assert ends(*noise, "metric.rank=mcc")[0] < 0
    low, high = ends("dataset=diabetes", "regressor=ridge", "metric.rank=train_rmse")
    assert low < 53.3 < high


def test_a_failure_shows_the_users_frames_and_keeps_the_whole_traceback(command, study):
    (study / "broken.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\n\n"
        "class Broken(GaussianNB):\n    def fit(self, X, y):\n        return {}['w']\n"
    )
    done = command("classifier._target_=broken.Broken", *QUIET)
    assert done.returncode == 1
    assert "KeyError: 'w'" in done.stdout and "broken.py, line 5, in fit" in done.stdout, done.stdout
    assert "evaluate.py" not in done.stdout
    assert "evaluate.py" in next(study.glob("outputs/*/jobs/000/traceback.txt")).read_text()


def test_a_plot_is_kept_and_one_that_fails_costs_no_result(study):
    def rows(predictions):
        return Figure().add_subplot(title=str(len(predictions)))

    result = prexp.run(HOLDOUT, plots={"rows": rows, "bad": lambda predictions: predictions["absent"]})
    assert (result.folder / "rows.png").read_bytes().startswith(b"\x89PNG")
    assert "KeyError: 'absent'" in result.record.alerts[-1] and result.metrics["accuracy"] > 0.8


@pytest.mark.skipif(not find_spec("skorch"), reason="skorch is not installed; `make torch` does that")
def test_the_seed_governs_pytorch_also_where_it_is_imported_within_the_fit(process, study):
    (study / "lazy.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\n\n"
        "class Noisy(GaussianNB):\n    def fit(self, X, y):\n        import torch\n"
        "        return super().fit(X + torch.randn(X.shape).numpy(), y)\n"
    )
    assert (
        process("classifier._target_=lazy.Noisy", "splitter.folds=2", "hydra.run.dir=run", *QUIET).returncode
        == 0
    )
    assert "identical" in process("reproduce", "run", "--trust").stdout
