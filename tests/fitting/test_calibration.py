"""calibration=auto, and the other things that must hold for costs to be trusted."""

import numpy as np
import pandas as pd
import pytest
from numerics_support import blobs, measured
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

import prexp
from prexp.fitting.monotone_map import MonotoneMap
from prexp.learners import QDA

QUIET = ["tracking=none", "workers=1"]


def dear(cost):
    return ["cost.labels=[0,1]", f"cost.matrix=[[0,1],[{cost},0]]"]


def columns_of(X, y):
    return {**{f"x{place}": column for place, column in enumerate(X.T)}, "y": y}


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("bend", ["overconfident", "timid", "other priors", "discriminants"])
def test_bent_scores_are_mapped_back_to_the_true_posteriors(bend, classes):
    random = np.random.default_rng(0)
    logits = random.normal(-np.arange(classes), 1.5, (6000, classes))
    true = softmax(logits, axis=1)
    truth = (random.random((6000, 1)) > true.cumsum(axis=1)).sum(axis=1)
    scores = {
        "overconfident": softmax(4 * logits, axis=1),
        "timid": softmax(logits / 4, axis=1),
        "other priors": softmax(logits + 1.5 * np.arange(classes), axis=1),
        "discriminants": 1e6 * logits + 7,
    }[bend]
    mapped = MonotoneMap.if_needed(scores, truth, bend != "discriminants")(scores)
    assert np.abs(mapped - true).mean() < 0.012
    assert MonotoneMap.if_needed(true, truth, True) is None


def test_scores_that_say_nothing_or_the_opposite_become_the_priors():
    truth = (np.arange(400) % 4 == 0).astype(int)
    misleading = expit(np.random.default_rng(0).normal(1 - 2 * truth))
    scores = np.column_stack([1 - misleading, misleading])
    assert MonotoneMap.if_needed(scores, truth, True)(scores)[:, 1] == pytest.approx(0.25, abs=0.01)


def test_no_classifier_costs_much_more_than_ignoring_weak_data(figures, saved):
    random = np.random.default_rng(0)
    y = (random.random(500) < 0.3).astype(int)
    data = saved(columns_of(random.normal(0.2 * y[:, None], 1, (500, 12)), y))
    sweep = [*data, *dear(10), "classifier=knn,qda,gmm,parzen,tree"]
    assert max(figures("normalized_cost", *sweep)) < 1.1
    assert min(figures("normalized_cost", *sweep, "calibration=none")) > 1.1


def test_qda_on_gaussians_still_comes_within_sampling_error_of_the_bayes_risk(assessed):
    (one,) = assessed("dataset=gaussians", "dataset.rows=40000", "classifier=qda", *dear(10))
    error = one.charges.std() / np.sqrt(40000)
    assert measured(one, "expected_cost") == pytest.approx(measured(one, "bayes_risk"), abs=3 * error)


@pytest.mark.parametrize(
    "bent",
    [
        ["+classifier.class_weight=balanced"],
        ["+preprocess.steps.more._target_=imblearn.over_sampling.SMOTE"],
    ],
)
def test_an_imbalance_does_not_count_twice(figures, bent):
    data = [
        "dataset=gaussians",
        "dataset.rows=6000",
        "dataset.priors=[0.99,0.01]",
        "classifier=logistic",
        *dear(50),
    ]
    (plain,), (mended,) = figures("expected_cost", *data), figures("expected_cost", *data, *bent)
    assert mended == pytest.approx(plain, rel=0.15)
    assert figures("expected_cost", *data, *bent, "calibration=none")[0] > 2 * plain


def test_only_what_the_rule_needs_and_cannot_trust_is_calibrated(planned):
    plan = planned("classifier=svm,lda,logistic,majority", "cost.reject=null,0.2", "decision=bayes,map")
    pairs = zip(plan.records, plan.jobs, strict=True)
    calibrated = [list(record.varied.values()) for record, job in pairs if job.recipes[0].calibration]
    assert calibrated == [["svm", 0.2, "bayes"], ["lda", 0.2, "bayes"]]
    for doubt in (["classifier.C=0.01"], ["splitter.train_share=0.2"], ["dataset=sentences"]):
        assert planned("classifier=logistic", "cost.reject=0.2", *doubt).jobs[0].recipes[0].calibration


@pytest.mark.parametrize(("rows", "rare", "fits"), [(600, 0.5, 6), (10_000, 0.5, 2), (10_000, 0.03, 4)])
def test_calibration_uses_no_more_inner_folds_than_the_data_calls_for(
    assessed, monkeypatch, rows, rare, fits
):
    made, fit = [], QDA.fit
    monkeypatch.setattr(QDA, "fit", lambda *arguments: made.append(1) or fit(*arguments))
    data = [
        "dataset=gaussians",
        f"dataset.rows={rows}",
        f"dataset.priors=[{1 - rare},{rare}]",
        "splitter=holdout",
    ]
    assert len(assessed(*data, "classifier=qda", "cost.reject=0.1,0.2", "decision.priors=train,equal")) == 4
    assert len(made) == fits


def test_the_output_says_what_calibration_did(command):
    said = command("-m", "dataset=gaussians", "classifier=lda,tree", "cost.reject=0.3", *QUIET).stdout
    assert "DecisionTreeClassifier: its posteriors were calibrated on inner folds" in said
    assert "LDA: its posteriors were checked on inner folds, and needed no calibration" in said
    done = command("classifier.k=110", "cost.reject=0.3", *QUIET)
    assert done.returncode == 0 and "KNN: its posteriors could not be calibrated" in done.stdout


def test_the_positive_class_is_the_one_that_is_dearer_to_miss(planned, saved):
    data = [*saved({"x": np.arange(40) % 7, "y": [1, 1, 1, 2] * 10}), "cost.labels=[1,2]"]
    plan = planned(*data, "cost.matrix=[[0,1],[1,0]],[[0,1],[10,0]],[[0,10],[1,0]]")
    assert [record.positive for record in plan.records] == ["1", "2", "1"]
    assert planned(*data, "cost=balanced").records[0].positive == "2"
    assert planned(*data, "cost.matrix=[[0,1],[10,0]]", "metric.positive=1").records[0].positive == "1"


def test_a_rejection_that_pays_is_refused_unless_right_decisions_pay_more(planned):
    with pytest.raises(prexp.UsageError, match="every row would be rejected"):
        planned("cost.reject=-1")
    assert planned("dataset=gaussians", "cost.labels=[0,1]", "cost.matrix=[[-2,5],[5,-2]]", "cost.reject=-1")


@pytest.mark.parametrize(
    "overrides",
    [
        [
            "classifier=knn,qda,gmm,forest,mlp,svm,xgboost",
            "classifier.n_estimators=5",
            "classifier.max_iter=20",
        ],
        ["classifier=tree,knn", "cost.reject=0.3"],
        ["selection=nested", "+selection.grid.classifier.k=[1,2,3,5,8]"],
        ["+preprocess.steps.more._target_=imblearn.over_sampling.SMOTE"],
    ],
)
def test_no_result_depends_on_the_order_of_the_training_file(assessed, saved, overrides):
    X, y = blobs(sizes=(70, 50, 40), apart=0.7)
    table = pd.DataFrame(columns_of(X.round(), y)).assign(town=np.array(["east", "west"])[np.arange(160) % 2])
    table[120:].to_csv("test.csv", index=False)
    fixed = ["dataset.test_path=test.csv", "splitter=predefined", *overrides]
    shuffled = assessed(*saved(table[:120]), *fixed)
    for one, other in zip(shuffled, assessed(*saved(table[:120].sort_values("y")), *fixed), strict=True):
        np.testing.assert_allclose(one.prediction.scores, other.prediction.scores, atol=1e-7)
        np.testing.assert_array_equal(one.decisions.final, other.decisions.final)


def test_the_files_order_is_kept_on_request(assessed, monkeypatch):
    seen, fit = [], LogisticRegression.fit
    monkeypatch.setattr(LogisticRegression, "fit", lambda self, X, y: seen.append(y) or fit(self, X, y))
    assessed("classifier=logistic", "splitter=holdout", "row_order=file,content")
    assert sorted((np.diff(targets) >= 0).all() for targets in seen) == [False, True]


def test_the_seed_governs_numpys_global_state(assessed, saved):
    random = np.random.default_rng(0)
    data = saved(columns_of(random.integers(0, 3, (60, 12)), np.arange(60) % 2))
    information = "{_target_:sklearn.feature_selection.mutual_info_classif,_partial_:true}"
    step = "{_target_:sklearn.feature_selection.SelectKBest,k:3,score_func:" + information + "}"
    runs = []
    for state in (1, 2):
        np.random.seed(state)
        (one,) = assessed(*data, f"+preprocess.steps.best={step}", "splitter.folds=2")
        runs.append(one.prediction.scores)
    np.testing.assert_array_equal(*runs)


@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_extreme_scales_give_the_unscaled_result_or_a_message(assessed, saved, factor):
    X, y = blobs(apart=0.7)
    sweep = ["classifier=knn,qda,logistic,svm,tree,gmm", "splitter=holdout"]
    plain = assessed(*saved(columns_of(X, y)), *sweep)
    extreme = saved(columns_of(X * factor, y))
    for one, other in zip(plain, assessed(*extreme, *sweep), strict=True):
        np.testing.assert_array_equal(one.decisions.final, other.decisions.final)
    with pytest.raises(AssertionError, match="SVC cannot be trusted with inputs of about"):
        assessed(*extreme, "classifier=svm", "preprocess=none")
