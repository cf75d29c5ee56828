import numpy as np
import pandas as pd
import pytest
from numerics_support import measured
from scipy.special import softmax
from scipy.stats import norm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import prexp
from prexp.fitting.task import Task
from prexp.splitters.kfold import KFold

NESTED_K = ["selection=nested", "+selection.grid.classifier.k=[1,3,5,9,25]"]


def inner_folds(job, split):
    """As positions among the training rows."""
    inner = job.task.inner_splits(split, KFold(), job.recipes[0].by_content)
    return [
        (np.searchsorted(split.train, one.train), np.searchsorted(split.train, one.test)) for one in inner
    ]


def test_nested_selection_equals_grid_search_on_the_same_folds(planned, assessed):
    overrides = ["dataset=breast_cancer", "splitter=holdout", *NESTED_K]
    (job,), (one,) = planned(*overrides).jobs, assessed(*overrides)
    (split,), X, y = job.resampling.splits, job.task.dataset.inputs.numbers, job.task.dataset.targets
    search = GridSearchCV(
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
        {"kneighborsclassifier__n_neighbors": [1, 3, 5, 9, 25]},
        cv=inner_folds(job, split),
    ).fit(X[split.train], y[split.train])
    (facts,) = one.prediction.facts
    np.testing.assert_allclose(facts["validation"], search.cv_results_["mean_test_score"], atol=3e-4)
    np.testing.assert_allclose(one.prediction.scores, search.predict_proba(X[split.test]))


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_calibration_equals_scikit_learns_on_the_same_folds(planned, assessed, method):
    overrides = ["dataset=breast_cancer", "splitter=holdout", "classifier=svm", f"calibration={method}"]
    overrides.append("row_order=file")  # libsvm stops at a slightly different point in each order
    (job,), (one,) = planned(*overrides).jobs, assessed(*overrides)
    (split,), X, y = job.resampling.splits, load_breast_cancer().data, job.task.dataset.targets
    model = make_pipeline(StandardScaler(), SVC())
    theirs = CalibratedClassifierCV(model, method=method, cv=inner_folds(job, split), ensemble=False)
    expected = theirs.fit(X[split.train], y[split.train]).predict_proba(X[split.test])
    np.testing.assert_allclose(one.prediction.scores, expected, atol=1e-4)


def test_softmax_and_margin_act_on_the_discriminants(assessed):
    (raw,) = assessed("classifier=nearest_mean", "decision=margin", "decision.gap=0.5")
    (soft,) = assessed("classifier=nearest_mean", "calibration=softmax", "calibration.gamma=3")
    np.testing.assert_allclose(soft.prediction.scores, softmax(3 * raw.prediction.scores, axis=1))
    ordered = np.sort(raw.prediction.scores)
    np.testing.assert_array_equal(raw.decisions.final == -1, ordered[:, -1] - ordered[:, -2] < 0.5)


def test_selection_on_pure_noise_stays_at_chance(figures, saved):
    noise = np.random.default_rng(0).normal(size=(100, 2000)).round(3)
    data = saved({**{f"x{place}": column for place, column in enumerate(noise.T)}, "y": ["a", "b"] * 50})
    (accuracy,) = figures("accuracy", *data, "preprocess=kbest", *NESTED_K)
    assert abs(accuracy - 0.5) < 0.13


@pytest.fixture
def subjects(saved):
    """Only who the subject is predicts the label."""
    random, who = np.random.default_rng(1), np.repeat(np.arange(80), 5)
    numbers = random.normal(size=(80, 6))[who] + random.normal(0, 0.05, (400, 6))
    return saved({"who": who, **dict(zip("abcdef", numbers.T, strict=True)), "y": who % 2})


def test_a_grouped_nested_run_stays_at_chance(assessed, figures, subjects):
    (grouped,) = assessed(*subjects, "dataset.group=who", *NESTED_K)
    assert abs(measured(grouped, "accuracy") - 0.5) < 0.15
    assert max(max(facts["validation"]) for facts in grouped.prediction.facts) < 0.75
    assert figures("accuracy", *subjects, "dataset.drop=who", *NESTED_K)[0] > 0.95


@pytest.mark.parametrize("splitter", ["kfold", "holdout", "bootstrap"])
def test_no_inner_or_calibration_split_parts_a_group(assessed, subjects, monkeypatch, splitter):
    made, original = [], Task.inner_splits

    def spy(task, outer, splitter, by_content):
        splits = original(task, outer, splitter, by_content)
        made.extend((splitter.key, outer, inner) for inner in splits)
        return splits

    monkeypatch.setattr(Task, "inner_splits", spy)
    grid = [
        "selection=nested",
        "+selection.grid.classifier.distance=[euclidean,cosine]",
        f"selection.splitter={splitter}",
    ]
    fewer = ["selection.splitter.repeats=2"] if splitter == "bootstrap" else []
    (one,) = assessed(
        *subjects,
        "dataset.group=who",
        "splitter=holdout",
        "classifier=nearest_mean",
        "cost.reject=0.4",
        *grid,
        *fewer,
    )
    groups = one.dataset.groups
    assert {key for key, *_ in made} == {"selection.splitter", "calibration"}
    for _, outer, inner in made:
        assert not set(groups[inner.train]) & set(groups[inner.test])
        assert set(inner.train) | set(inner.test) <= set(outer.train)


def test_one_standard_error_chooses_the_simplest_near_the_best(planned, assessed):
    overrides = ["dataset=breast_cancer", *NESTED_K, "selection.choose=best,one_se"]
    selection = planned(*overrides).jobs[0].recipes[0]
    best, simplest = (
        [one["classifier.k"] for one in selection.choices(job.prediction)] for job in assessed(*overrides)
    )
    assert all(ours >= theirs for ours, theirs in zip(simplest, best, strict=True))
    assert simplest != best


def test_selection_over_classifiers_and_their_own_keys(study):
    grid = ["+selection.grid.classifier=[majority,svm,knn]", "+selection.grid.classifier.k=[1,50]"]
    result = prexp.run(
        ["selection=nested", *grid, "selection.splitter=holdout", "tracking=none", "workers=1"]
    )
    curve = pd.read_csv(result.folder / "validation_curve.csv")
    assert list(curve["candidate"].unique()) == ["majority", "svm", "knn k=1", "knn k=50"]
    best = curve.loc[curve.groupby("split")["accuracy"].idxmax(), "candidate"]
    assert [one["classifier"] for one in result.chosen] == [name.split()[0] for name in best]
    assert len(pd.read_csv(result.folder / "selection.csv")) == 5
    assert result.record.params()["classifier"] == "(selected)"


def test_selection_of_the_decision_by_expected_cost(assessed):
    costs = ["dataset=gaussians", "classifier=lda", "cost.labels=[0,1]", "cost.matrix=[[0,1],[20,0]]"]
    (chosen,), (bayes,) = (
        assessed(*costs, "selection=nested", "+selection.grid.decision=[map,bayes]"),
        assessed(*costs),
    )
    np.testing.assert_array_equal(chosen.decisions.final, bayes.decisions.final)


def test_qda_comes_within_sampling_error_of_the_bayes_error(assessed):
    (one,) = assessed("dataset=gaussians", "dataset.rows=40000", "classifier=qda", "cost.reject=null")
    truth = norm.cdf(-1)  # the means are 2 apart
    assert measured(one, "bayes_error") == pytest.approx(truth, abs=1e-3)
    assert measured(one, "error_rate") == pytest.approx(truth, abs=3 * np.sqrt(truth * (1 - truth) / 40000))


def test_the_bayes_risk_has_its_closed_form(assessed):
    (one,) = assessed("dataset=gaussians", "classifier=lda", "cost.labels=[0,1]", "cost.matrix=[[0,1],[5,0]]")
    threshold = 1 - np.log(5) / 2
    assert measured(one, "bayes_risk") == pytest.approx(
        (norm.sf(threshold) + 5 * norm.cdf(threshold - 2)) / 2, abs=2e-3
    )


def test_own_solvers_give_scikit_learns_very_scores(planned, assessed):
    overrides = ["dataset=breast_cancer", "splitter=holdout", "classifier=svm", "preprocess=none"]
    overrides += ["row_order=file", "classifier.C=1,10", "solvers=own,shared"]
    job = planned(*overrides).jobs[0]
    (split,), X, y = job.resampling.splits, load_breast_cancer().data, job.task.dataset.targets
    scores = [one.prediction.scores for one in assessed(*overrides)]
    for C, own, shared in zip((1, 10), scores[::2], scores[1::2], strict=True):
        theirs = SVC(C=C).fit(X[split.train], y[split.train]).decision_function(X[split.test])
        assert np.array_equal(own[:, 1] - own[:, 0], theirs)
        np.testing.assert_allclose(shared, own, atol=0.01)
