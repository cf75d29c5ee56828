"""Areas, baselines and rankings where a careless reading of them would mislead."""

import numpy as np
import pytest
from numerics_support import measured
from sklearn.dummy import DummyRegressor
from sklearn.metrics import mean_absolute_error, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import cross_val_predict

import prexp

QUIET = ["tracking=none", "workers=1"]


def noise(saved, seed, rows=40):
    a, b = np.random.default_rng(seed).normal(size=(2, rows))
    return saved({"a": a, "b": b, "y": np.arange(rows) % 2})


def test_leaving_one_out_does_not_rank_rows_by_their_own_missing_prior(assessed, saved):
    data = [*noise(saved, 0), "splitter=loo"]
    for one in assessed(*data, "classifier=majority", "decision.priors=train,equal"):
        assert [measured(one, name) for name in ("roc_auc", "roc_auc_micro", "average_precision")] == [
            0.5
        ] * 3
    (labels,) = assessed("dataset=tags", "dataset.rows=30", "splitter=loo", "classifier=majority")
    assert measured(labels, "roc_auc") == 0.5


def test_votes_that_tie_across_left_out_rows_still_tie(assessed, saved):
    (one,) = assessed(*noise(saved, 1), "splitter=loo", "preprocess=none")
    assert measured(one, "roc_auc") == pytest.approx(roc_auc_score(one.truth, one.prediction.scores[:, 1]))


def test_the_baseline_is_one_that_the_training_rows_could_teach(study, saved):
    data = saved({"x": np.random.default_rng(0).normal(size=60), "y": ["p"] * 25 + ["q"] * 20 + ["s"] * 15})
    record = prexp.run([*data, "splitter=holdout", "splitter.shuffle=false", *QUIET]).record
    assert (record.trivial["accuracy"], record.trivial["expected_cost"]) == (0, 1)
    assert any("'s'" in alert for alert in record.alerts)
    assert prexp.run([*noise(saved, 0), "splitter=loo", *QUIET]).record.trivial["accuracy"] == 0.5


def test_the_baseline_of_a_regressor_is_scikit_learns_dummy(planned):
    overrides = ["dataset=diabetes", "regressor=ridge"]
    (job,), trivial = planned(*overrides).jobs, prexp.run([*overrides, *QUIET]).record.trivial
    y, folds = job.task.dataset.targets, [(split.train, split.test) for split in job.resampling.splits]
    for name, strategy, error in (
        ("rmse", "mean", root_mean_squared_error),
        ("mae", "median", mean_absolute_error),
    ):
        guesses = cross_val_predict(DummyRegressor(strategy=strategy), y[:, None], y, cv=folds)
        assert trivial[name] == pytest.approx(error(y, guesses))


def test_with_a_rare_class_ignoring_the_data_does_not_come_first(command, planned):
    rare = ["dataset=gaussians", "dataset.rows=6000", "dataset.priors=[0.995,0.005]"]
    said = command("-m", *rare, "classifier=majority,lda,knn", *QUIET).stdout
    assert "Ranked by average_precision, since 99." in said
    assert [line.split()[1] for line in said.splitlines() if line.strip()[:2] in ("1 ", "3 ")] == [
        "lda",
        "majority",
    ]
    ranks = [
        planned(*rare, more).records[0].rank
        for more in ("metric.positive=0", "cost.reject=0.1", "metric.rank=f1")
    ]
    assert ranks == ["roc_auc", "expected_cost", "f1"]


def test_vapniks_bound_counts_a_row_that_a_bootstrap_repeats_once(study, planned, saved):
    overrides = [*noise(saved, 0, 200), "classifier=lda", "splitter=bootstrap", "splitter.repeats=2"]
    (job,) = planned(*overrides).jobs
    rows = min(len(set(split.train)) for split in job.resampling.splits)
    metrics = prexp.run([*overrides, "metric=generalisation", *QUIET]).metrics
    slack = np.sqrt((3 * (np.log(2 * rows / 3) + 1) - np.log(0.05 / 4)) / rows)
    assert rows < 150 and metrics["vapnik_bound"] == pytest.approx(metrics["train_error"] + slack)
