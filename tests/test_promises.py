"""The promises of docs/design.md. That records come before MLflow is tested with the other faults."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from networks_support import prepare_for
from sklearn.ensemble import HistGradientBoostingClassifier

import prexp
from prexp.config.composer import Composer, packaged_conf
from prexp.core.memo import Memo
from prexp.features import Pca
from prexp.features.encoder import Encoder
from prexp.fitting.evaluate import evaluate
from prexp.learners import neighbours

WINE_COSTS = ["cost.labels=[class_0,class_1,class_2]", "cost.matrix=[[0,1,4],[2,0,1],[9,1,0]]"]
NESTED_K = ["selection=nested", "+selection.grid.classifier.k=[1,3,7]"]


def mixed_table(rows=90):
    random = np.random.default_rng(0)
    classes = random.integers(0, 3, rows)
    numbers = random.normal(classes[:, None], 1.5, (rows, 4)).round(1)
    numbers[random.random(numbers.shape) < 0.1] = np.nan
    return {
        **dict(zip("abcd", numbers.T, strict=True)),
        "colour": random.choice(["red", "green", "blue", ""], rows),
        "flat": np.ones(rows),
        "y": np.array(["x", "y", "z"])[classes],
    }


@pytest.mark.parametrize(
    ("fixed", "key", "values"),
    [
        ([], "classifier.k", ["1", "2", "4", "30"]),
        (["classifier.k=4"], "classifier.weights", ["uniform", "distance"]),
        (["classifier=parzen"], "classifier.bandwidth", ["0.3", "null", "2"]),
        (["classifier=rda"], "classifier.blend", ["0", "0.5", "1"]),
        (["classifier=boosting"], "classifier.max_iter", ["7", "2"]),
        (["classifier=forest"], "classifier.n_estimators", ["3", "8"]),
        (["classifier=adaboost", "cost.reject=0.3"], "classifier.n_estimators", ["2", "4"]),
        (["preprocess=pca"], "preprocess.components", ["1", "3", "0.9"]),
        (["preprocess=kbest"], "preprocess.k", ["1", "3"]),
        (["classifier=svm"], "cost.reject", ["null", "0.2", "0.4"]),
        (NESTED_K, "cost.reject", ["null", "0.2"]),
        (["preprocess=none", "splitter=loo", "dataset=iris"], "classifier.k", ["1", "6"]),
        ([], "seed", ["0", "1"]),
    ],
)
def test_sharing_never_changes_a_result(assessed, saved, fixed, key, values):
    fixed = fixed if "dataset=iris" in fixed else [*saved(mixed_table()), *fixed]
    together = assessed(*fixed, f"{key}={','.join(values)}")
    backwards = assessed(*fixed, f"{key}={','.join(reversed(values))}")[::-1]
    for value, *shared in zip(values, together, backwards, strict=True):
        (alone,) = assessed(*fixed, f"{key}={value}", memo=Memo(0))
        for one in shared:
            np.testing.assert_array_equal(one.prediction.scores, alone.prediction.scores)
            np.testing.assert_array_equal(one.decisions.final, alone.decisions.final)
    assert len({one.prediction.scores.tobytes() + one.decisions.final.tobytes() for one in together}) > 1


def test_the_number_of_workers_changes_no_result(process, study):
    sweep = ["-m", "dataset=digits", "classifier=knn,lda,logistic", "classifier.k=1,4", "tracking=none"]
    for workers in (1, 2):
        own = [f"workers={workers}", f"hydra.sweep.dir=with{workers}", "cache=false"]
        assert process(*sweep, *own).returncode == 0
    one, two = (sorted(study.glob(f"with{workers}/jobs/*/predictions.parquet")) for workers in (1, 2))
    assert len(one) == 4
    for ours, theirs in zip(one, two, strict=True):
        pd.testing.assert_frame_equal(pd.read_parquet(ours), pd.read_parquet(theirs), check_exact=True)


@pytest.mark.parametrize(
    "overrides",
    [
        [],
        ["preprocess=minmax", "classifier=qda"],
        ["preprocess=pca", "classifier=logistic", "decision.priors=equal"],
        ["preprocess=fisher"],
        ["preprocess=kbest", "preprocess.k=2", *NESTED_K],
        ["classifier=svm", "cost=balanced"],
        ["classifier=nearest_mean", "calibration=isotonic"],
        ["classifier=lda", "supervision=self_training", "supervision.hidden=0.6"],
        ["supervision=label_spreading", "supervision.hidden=0.6"],
    ],
)
def test_held_out_rows_and_hidden_labels_reach_nothing(planned, saved, overrides):
    (job,) = planned(*saved(mixed_table()), *overrides).jobs
    split, dataset, recipe = job.resampling.splits[0], job.task.dataset, job.recipes[0]
    kept, disturbed = split.test[::2], split.test[1::2]
    targets, numbers, categories = (
        one.copy() for one in (dataset.targets, dataset.inputs.numbers, dataset.inputs.categories)
    )
    unseen = np.append(split.test, split.unlabelled)
    targets[unseen] = (targets[unseen] + 1) % 3
    numbers[disturbed], categories[disturbed] = 1e3, 0
    changed = replace(
        dataset, targets=targets, inputs=replace(dataset.inputs, numbers=numbers, categories=categories)
    )

    before, after = (
        evaluate(type(job.task)(data, Memo()), [split], [recipe])[recipe.key] for data in (dataset, changed)
    )

    same_rows = np.isin(split.test, kept)
    np.testing.assert_array_equal(before.scores[same_rows], after.scores[same_rows])
    np.testing.assert_array_equal(
        job.rule.decide(before).final[same_rows], job.rule.decide(after).final[same_rows]
    )
    assert before.facts[0] | {"effort": None} == after.facts[0] | {"effort": None}
    assert not np.array_equal(before.scores, after.scores)


@pytest.fixture
def calls(monkeypatch):
    def count(owner, name):
        original, made = getattr(owner, name), []
        monkeypatch.setattr(owner, name, lambda *args, **keys: made.append(args) or original(*args, **keys))
        return made

    return count


def test_a_sweep_over_k_and_costs_loads_once_and_searches_once_a_fold(assessed, calls):
    loads, encodings = calls(prexp.datasets, "load"), calls(Encoder, "__init__")
    searches = calls(neighbours, "vector_search")
    sweep = ["dataset=wine", "classifier.k=1,3,9", *WINE_COSTS, "cost.reject=null,0.3"]
    assert len(assessed(*sweep, "calibration=none")) == 6
    assert (len(loads), len(encodings), len(searches)) == (1, 5, 5)
    assessed(*sweep)  # calibration adds five inner folds to each, for all k and all costs
    assert len(searches) == 5 + 5 * (1 + 5)


def test_costs_priors_rejection_and_rounds_share_one_fit_a_fold(assessed, calls):
    fits = calls(HistGradientBoostingClassifier, "fit")
    sweep = [
        "classifier.max_iter=2,5",
        "cost.reject=null,0.3",
        "decision.priors=train,equal",
        "decision=bayes,map",
    ]
    assert len(assessed("dataset=wine", "classifier=boosting", *WINE_COSTS, *sweep)) == 16
    assert len(fits) == 5 * (1 + 5)  # with the inner folds of one calibration


def test_pca_is_fitted_once_a_fold_for_all_its_sizes_and_classifiers(assessed, calls):
    fits = calls(Pca, "fit")
    assessed("dataset=wine", "preprocess=pca", "preprocess.components=1,2,5", "classifier=knn,lda")
    assert len(fits) == 5


def test_choosing_among_ten_values_of_k_searches_as_often_as_trying_one(assessed, calls):
    searches = calls(neighbours, "vector_search")
    assessed(
        "selection=nested",
        "+selection.grid.classifier.k=[1,2,3,4,5,6,7,8,9,10]",
        "cost.reject=null,0.2",
        "calibration=none",
    )
    assert len(searches) == 5 * (5 + 1)


@pytest.mark.parametrize(
    "data",
    [
        ["dataset=iris"],
        ["dataset=strings", "classifier.distance=edit"],
        ["dataset=tags", "dataset.rows=40"],
        ["dataset=sine", "regressor=knn"],
    ],
)
def test_leave_one_out_from_one_search_equals_a_fit_for_each_row(planned, data):
    (job,) = planned(*data, "splitter=loo", "preprocess=none").jobs
    recipe, splits = job.recipes[0], job.resampling.splits
    quick = evaluate(job.task, splits, [recipe])[recipe.key]
    slow = [evaluate(job.task, [split], [recipe])[recipe.key] for split in splits]
    np.testing.assert_array_equal(quick.scores, np.concatenate([one.scores for one in slow]))
    np.testing.assert_allclose(quick.baselines, np.concatenate([one.baselines for one in slow]), atol=1e-12)


def test_leave_one_out_makes_one_search_only_where_nothing_is_fitted(assessed, calls):
    searches = calls(neighbours, "vector_search")
    assessed("splitter=loo", "preprocess=none", "classifier.k=1,3")
    assert len(searches) == 1
    assessed("splitter=loo", "classifier.k=1,3")
    assert len(searches) == 1 + 150


# What an option needs besides itself.
NEEDS = {
    "dataset/diabetes": ["regressor=ridge"],
    "dataset/sine": ["regressor=ridge"],
    "dataset/sequences": ["classifier.distance=dtw"],
    "dataset/file": ["dataset.path=data.csv"],
    "classifier/grammar": ["dataset=trails"],
    "classifier/hmm": ["dataset=sequences", "dataset.rows=24", "classifier.iterations=2"],
    "preprocess/embed": ["dataset=sentences", "dataset.rows=30", "preprocess.model=tiny"],
    "supervision/gan": ["supervision.steps=5"],
    "preprocess/hog": ["dataset=shapes", "dataset.rows=30"],
    "preprocess/raw": ["classifier=logistic"],
    "preprocess/tfidf": ["dataset=sentences"],
    "splitter/predefined": ["dataset=file", "dataset.path=data.csv", "dataset.test_path=data.csv"],
    "splitter/time": ["dataset=tags", "+dataset.time=x0"],
    "splitter/column": ["dataset=file", "dataset.path=sites.csv", "splitter.column=site"],
    "decision/target": ["dataset=breast_cancer"],
    "selection/nested": NESTED_K[1:],
    "context": ["dataset=words", "dataset.rows=200"],
    "context/mrf": ["dataset=field", "dataset.rows=200"],
    "dataset/plates": ["dataset.rows=20"],
    "regressor": ["dataset=sine"],
}
OPTIONS = [
    f"{path.parent.name}/{path.stem}"
    for path in sorted(packaged_conf().glob("*/*.yaml"))
    # OpenML is tested against a stand-in, with the other readers; and lines with reading.
    if path.parent.name not in ("hydra", "experiment") and path.stem not in ("openml", "lines")
]


@pytest.mark.parametrize("option", OPTIONS)
def test_every_option_runs(assessed, saved, option):
    saved(mixed_table())
    saved({"site": np.arange(90) % 3, **mixed_table()}, "sites.csv")
    prepare_for(option)
    needs = NEEDS.get(option, NEEDS.get(option.partition("/")[0], []))
    quick = (
        []
        if option.startswith(("splitter", "clusterer")) or "splitter=predefined" in needs
        else ["splitter=holdout"]
    )
    (one,) = assessed(option.replace("/", "="), *needs, *quick)
    assert np.isfinite(one.job.rank(one).value)


@pytest.mark.slow
@pytest.mark.parametrize("name", Composer().options("experiment"))
def test_every_ready_study_runs(command, name):
    smaller = {
        "bakeoff": ["splitter.repeats=1", "splitter.folds=2"],
        "costly_tests": ["dataset.rows=300"],
        "graphs": ["dataset.rows=10"],
        "gan": ["supervision.steps=5", "classifier=lda", "supervision.hidden=0.9"],
        "embeddings": ["preprocess.model=tiny", "splitter.train_share=0.5", "splitter.folds=2"],
        "trees": ["dataset.rows=20"],
        "reading": ["dataset.rows=60"],
    }
    prepare_for(f"experiment/{name}")
    done = command(f"experiment={name}", "tracking=none", "workers=1", *smaller.get(name, []))
    assert (done.returncode, done.stderr) == (0, "")
    assert "Warning" not in done.stdout
    (results,) = Path("outputs").glob("*/results.csv")
    assert set(pd.read_csv(results)["status"]) == {"FINISHED"}
