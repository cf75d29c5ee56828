from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import prexp
from prexp.config.composer import Composer, packaged_conf
from prexp.config.specs import Study
from prexp.core.memo import Memo
from prexp.core.schema import Range
from prexp.fitting.evaluate import evaluate
from prexp.fitting.model import Fitter
from prexp.fitting.sampling import Sampler

TUNED = ["selection=tuned", "splitter=holdout", "selection.splitter.folds=2"]
SVM = [*TUNED, "dataset=wine", "classifier=svm", "selection.budget=12"]
LEARNERS = [
    f"{group}={path.stem}"
    for group in ("classifier", "regressor", "clusterer")
    for path in sorted((packaged_conf() / group).glob("*.yaml"))
    if "_space_: {}" not in path.read_text()
]
NEEDS = {
    "classifier=hmm": ["dataset=sequences", "dataset.rows=24"],
    "classifier=grammar": ["dataset=trails", "dataset.rows=40"],
    "regressor": ["dataset=sine"],
}


def spaces(*overrides):
    specs = Study(Composer(), ["selection=tuned", *overrides], multirun=True).specs()
    return [one.space for spec in specs for one in spec.candidates]


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_has_a_space_whose_ends_it_takes(planned, learner):
    (job,) = planned(learner, *NEEDS.get(learner, NEEDS.get(learner.partition("=")[0], [])), *TUNED).jobs
    assert job.recipes[0].tuning.spaces[0]
    assert "_space_" not in job.recipes[0].candidates[0].learner.config


def test_each_trial_has_scikit_learns_figure_and_the_best_is_refitted(assessed):
    (one,) = assessed(*SVM)
    (facts,), (split,), dataset = one.prediction.facts, one.job.resampling.splits, one.dataset
    X, y = dataset.inputs.numbers, dataset.targets

    def right(setting, split):
        scaler = StandardScaler().fit(X[split.train])
        model = SVC(C=setting["classifier.C"], gamma=setting["classifier.gamma"])
        model.fit(scaler.transform(X[split.train]), y[split.train])
        return model.predict(scaler.transform(X[split.test])) == y[split.test]

    inner = one.job.task.inner_splits(split, one.job.recipes[0].splitter, True)
    figures = [
        np.concatenate([right(setting, part) for part in inner]).mean() for setting in facts["settings"]
    ]
    np.testing.assert_allclose(facts["validation"], figures)
    assert facts["settings"][0] == {"classifier.C": 1.0, "classifier.gamma": "scale"}
    assert len({str(setting) for setting in facts["settings"]}) == 12
    assert facts["trial"] == np.argmax(figures)
    np.testing.assert_array_equal(
        one.decisions.final == one.truth, right(facts["settings"][facts["trial"]], split)
    )


@pytest.mark.parametrize("search", ["tpe", "random", "halving"])
def test_a_search_is_the_same_alone_and_in_a_sweep_and_sees_no_test_label(assessed, search):
    job = [
        *TUNED,
        "dataset=breast_cancer",
        "classifier=rda",
        "selection.budget=10",
        f"selection.search={search}",
    ]
    (alone,), (_, shared) = assessed(*job), assessed(*job, "selection.metric=f1,null")
    task, (split,), selection = alone.job.task, alone.job.resampling.splits, alone.job.recipes[0]
    targets = task.dataset.targets.copy()
    targets[split.test] ^= 1
    other = type(task)(replace(task.dataset, targets=targets), Memo())
    for prediction in (shared.prediction, evaluate(other, [split], [selection])[selection.key]):
        np.testing.assert_array_equal(prediction.scores, alone.prediction.scores)
        assert prediction.facts[0]["settings"] == alone.prediction.facts[0]["settings"]


def test_tpe_closes_in_on_the_best(assessed):
    job = [*TUNED, "dataset=digits", "classifier=parzen", "selection.budget=32"]
    wide = "selection.space.classifier.bandwidth=tag(log,interval(0.1,1000))"
    learnt, drawn = (one.prediction.facts[0] for one in assessed(*job, wide, "selection.search=tpe,random"))
    assert np.mean(learnt["validation"][16:]) > np.mean(drawn["validation"][16:]) + 0.1


def test_halving_gives_the_best_third_three_times_the_rows(assessed, monkeypatch):
    original, rows = Fitter.__init__, []
    monkeypatch.setattr(Fitter, "__init__", lambda *args: rows.append(args[2].train_size) or original(*args))
    (one,) = assessed(
        *TUNED, "dataset=digits", "classifier=rda", "selection.search=halving", "selection.budget=18"
    )
    table = pd.DataFrame(
        {name: one.prediction.facts[0][name] for name in ("settings", "validation", "shares")}
    )
    assert table["shares"].value_counts().to_dict() == {1 / 9: 18, 1 / 3: 6, 1: 2}
    best = table[:18].nlargest(6, "validation")["settings"]
    assert sorted(map(str, best)) == sorted(map(str, table["settings"][18:24]))
    np.testing.assert_allclose(np.divide(rows, rows[-1]), np.array([1, 1, 3, 3, 9, 9, 18]) / 18, atol=0.002)
    assert one.prediction.facts[0]["trial"] >= 24


def test_trials_share_their_fits(assessed, monkeypatch):
    original, fits = Fitter.models, []
    monkeypatch.setattr(Fitter, "models", lambda *args: fits.append(1) or original(*args))
    assessed(*SVM)
    assert len(fits) == 3 * 2 + 1  # rounds of 6, 3 and 3 trials on two folds
    fits.clear()
    rounds = "selection.space.classifier.max_iter=int(interval(1,40))"
    assessed(*TUNED, "classifier=boosting", rounds, "selection.budget=6", "selection.search=random")
    assert len(fits) == 2 * 2 + 1


def test_it_honours_groups_and_time_and_minimises_the_cost(planned, assessed):
    (job,) = planned("dataset=payments", "splitter=time", "selection=tuned").jobs
    assert job.recipes[0].splitter.method == "time"
    costs = ["cost.labels=[benign,malignant]", "cost.matrix=[[0,1],[9,0]]", "calibration=none"]
    (one,) = assessed(*TUNED, "dataset=breast_cancer", *costs, "selection.budget=6")
    (facts,) = one.prediction.facts
    assert one.job.recipes[0].metric.name == "expected_cost"
    assert facts["trial"] == np.argmin(facts["validation"])


def test_several_learners_are_searched_together_each_in_its_own_space(assessed):
    (one,) = assessed(*TUNED, "selection.space.classifier=[knn,svm,majority]", "selection.search=random")
    keys = {(setting["classifier"], *sorted(setting)[1:]) for setting in one.prediction.facts[0]["settings"]}
    assert keys == {
        ("knn", "classifier.k", "classifier.weights"),
        ("svm", "classifier.C", "classifier.gamma"),
        ("majority",),
    }


def test_a_conditional_key_is_drawn_only_where_it_counts(assessed):
    (one,) = assessed(*SVM, "selection.space.classifier.kernel=[linear,rbf,poly]", "selection.budget=24")
    found = {
        (s["classifier.kernel"], "classifier.gamma" in s, "classifier.degree" in s)
        for s in one.prediction.facts[0]["settings"]
    }
    assert found == {("linear", False, False), ("rbf", True, False), ("poly", True, True)}


def test_the_user_changes_the_space(study):
    svm = "classifier=svm"
    assert spaces(svm, "classifier.kernel=linear", "selection.space.classifier.C.high=5") == [
        {"classifier.C": {"low": 0.1, "high": 5, "log": True}}
    ]
    for fixing in (
        "classifier.C=3",
        "classifier={C:3}",
        "selection.space.classifier.C=null",
        "~selection.space.classifier.C",
    ):
        assert list(spaces(svm, fixing)[0]) == ["classifier.gamma"]
    (study / "conf/experiment").mkdir(parents=True)
    (study / "conf/experiment/mine.yaml").write_text(
        "# @package _global_\ndefaults: [{override /classifier: svm}]\nclassifier: {gamma: 0.5}\n"
        "selection: {space: {classifier.coef0: [0, 1], classifier: {C: {low: 1, high: 2, log: false}}}}"
    )
    assert spaces("experiment=mine") == [
        {"classifier.C": {"low": 1.0, "high": 2}, "classifier.coef0": {"values": [0, 1]}}
    ]
    knn, _ = spaces("classifier=knn,svm", "selection.space.classifier.C=[1,2]")
    assert list(knn) == ["classifier.k", "classifier.weights"]


def test_a_users_estimator_is_tuned_in_the_range_given_and_a_trial_may_fail(study):
    space = ["selection.space.classifier.n_neighbors=[2,4,500]", "selection.search=random"]
    result = prexp.run([*TUNED, *space, "tracking=none"], classifier=KNeighborsClassifier())
    trials = pd.read_csv(result.folder / "trials.csv").set_index("classifier.n_neighbors")
    assert trials["error"].notna().to_dict() == {2: False, 4: False, 500: True}
    assert result.record.chosen == [{"classifier.n_neighbors": trials["chosen"].idxmax()}]
    assert any("1 of 3 trials failed" in note for note in result.record.notes)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("selection=tuned classifier=majority", "nothing to search"),
        ("selection=tuned classifier._target_=sklearn.svm.NuSVC", "has no space"),
        ("selection=tuned selection.space.classifier.kk=[1,2]", "no such parameter"),
        ("selection=tuned selection.space.classifier.k=3", "a range is a list"),
        ("selection=tuned selection.space.classifier.k=int(interval(0,9))", "'k' parameter"),
        ("selection=tuned selection.space.classifier.k.low=70", "low is above high"),
        ("selection=tuned selection.space.classifier.k=[1,2] classifier.k=3", "both a value and a range"),
        (
            "selection=tuned selection.space.classifier.k.when.distanse=cosine",
            "depends on classifier.distanse",
        ),
        ("selection=tuned selection.space.seed=[1,2]", "only keys of"),
        ("selection=tuned selection.space.decision.gap=interval(0,1)", "only a list"),
        ("selection=tuned +selection.grid.classifier.k=[1,2]", "selection.space"),
        ("selection.budget=5", "Add selection=tuned"),
        ("classifier.k=int(interval(1,9))", "Add -m"),
        ("-m classifier.k=int(interval(1,9))", "selection.budget=20"),
        ("-m classifier.k=int(interval(1,900)) selection.budget=3", "900"),
        ("-m classifier=svm classifier.C=tag(log,interval(0,9)) selection.budget=3", "above 0"),
    ],
)
def test_what_cannot_be_searched_is_refused_before_any_work(command, overrides, message):
    done = command(*overrides.split(), "tracking=none")
    assert done.returncode == 2 and message in done.stderr, done.stderr
    assert not Path("outputs").exists()


def test_a_tuned_run_is_logged_reproduced_and_used(command, study):
    assert command(*SVM, "tracking=none", "hydra.run.dir=run").returncode == 0
    assert {"trials.csv", "selection.csv", "search.png"} <= {
        path.name for path in study.glob("run/jobs/000/*")
    }
    assert "identical" in command("reproduce", "run").stdout
    load_wine(as_frame=True).data[:3].to_csv("new.csv", index=False)
    assert "Selection chose C=" in command("predict", "run", "new.csv", "-o", "out.csv").stdout


def test_an_interval_gives_a_searched_sweep_that_resumes(command, study):
    sweep = [
        "-m",
        "dataset=wine",
        "classifier=svm,lda",
        "classifier.C=tag(log,interval(0.001,10))",
        "splitter=holdout",
    ]
    sweep += ["selection.budget=6", "tracking=none", "workers=1"]
    assert command(*sweep, "hydra.sweep.dir=first").returncode == 0
    assert "7 jobs finished earlier" in command(*sweep, "hydra.sweep.dir=again", "resume=true").stdout
    first, again = (pd.read_csv(study / name / "results.csv") for name in ("first", "again"))
    values = first["classifier.C"].dropna()
    assert values.nunique() == 6 and values.between(0.001, 10).all()
    pd.testing.assert_frame_equal(first, again)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("points", "budget"), [(3, 3), (9, 24)])
def test_a_small_space_is_tried_whole(points, budget, seed):
    sampler = Sampler([{"x": Range(values=list(range(points)))}], budget, learns=True, seed=seed)
    tried = []
    while drawn := list(filter(None, [sampler.ask() for _ in range(sampler.round_size)])):
        for point in drawn:
            tried.append(point.values["x"])
            sampler.tell(point, tried[-1])
    assert sorted(tried) == list(range(points))
