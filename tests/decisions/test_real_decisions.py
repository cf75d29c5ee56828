"""Costs of a row and promised operating points, against closed forms and slow, obvious versions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numerics_support import prediction_of, randoms
from operations_support import latest_jobs, ok, refusal
from scipy.special import expit

import prexp
from prexp.core import schema
from prexp.core.prediction import REJECT
from prexp.decisions import HeldOut, make_rule
from prexp.decisions.operating_point import target_rule

QUIET = ["tracking=none", "workers=1", "metric=minimal"]
AMOUNT = ["cost.labels=[0,1]", "cost.matrix=[[0,5],[amount,5]]"]
TIMED = ["dataset.time=day", "splitter=time", "splitter.folds=3"]


def payments(rows, seed=0):
    """With each row's true posterior."""
    random = np.random.RandomState(seed)
    inputs = random.standard_normal((rows, 3))
    posteriors = expit(inputs @ [1.5, -1, 0] - 2.5)
    frame = pd.DataFrame(inputs, columns=["a", "b", "noise"])
    frame["amount"] = np.exp(random.normal(3.5, 1, rows)).round(2)
    frame["day"] = np.arange(rows) // 10
    frame["fraud"] = (random.rand(rows) < posteriors).astype(int)
    return frame, posteriors


def target(metric, value):
    return ["decision=target", f"decision.metric={metric}", f"decision.value={value}"]


@given(randoms)
def test_each_row_is_decided_and_charged_by_its_own_matrix(random):
    amounts = {"x": random.normal(3, 3, 30), "y": random.rand(30)}
    given_matrix = [[0, "x", 2], ["y", 0, "x"], [1, 3, "y"]]
    cost = schema.Cost(labels=["c", "a", "b"], matrix=given_matrix, rows="decision", reject=0.9)
    rule = make_rule(cost, schema.Decision(), "abc", amounts)
    scores, truth, shares = random.dirichlet([1] * 3, 30), random.randint(3, size=30), [0.5, 0.3, 0.2]
    prediction = replace(prediction_of(scores, shares=shares), amounts=amounts)
    final = rule.decide(prediction).final
    charges = rule.costs.charges(truth, final, prediction, None)
    baseline = rule.costs.constant_charges(truth, prediction, None)
    for row in range(30):
        own = [[amounts[one][row] if one in amounts else one for one in line] for line in given_matrix]
        matrix = np.column_stack([np.array(own).T[np.ix_([1, 2, 0], [1, 2, 0])], np.full(3, 0.9)])
        best = np.argmin(scores[row] @ matrix)
        assert final[row] == (REJECT if best == 3 else best)
        assert charges[row] == matrix[truth[row], best]
        assert baseline[row] == matrix[truth[row], np.argmin(shares @ matrix)]


def test_under_costs_of_a_row_the_cost_is_near_the_bayes_rules(study):
    frame, posteriors = payments(12_000)
    checked = posteriors * frame.amount > 5
    bayes = np.where(checked, 5, frame.fraud * frame.amount).mean()
    table = prexp.sweep(["classifier=logistic,qda", "dataset.drop=[day,amount]", *AMOUNT, *QUIET], data=frame)
    assert table.expected_cost.tolist() == pytest.approx([bayes, bayes], rel=0.05)
    flat = np.where(posteriors * frame.amount.mean() > 5, 5, frame.fraud * frame.amount).mean()
    assert flat > 1.1 * bayes  # so that one matrix for all rows would not pass


def fitted_on_a_sample(metric, value, random, rows):
    """What the threshold from one sample reaches on all rows. Scores are uniform, and true posteriors."""
    scores = random.rand(rows)
    held_out = HeldOut(prediction_of(np.column_stack([1 - scores, scores])), random.rand(rows) < scores, None)
    decision = schema.Decision(rule="target", metric=metric, value=value)
    rule = target_rule(decision, make_rule(schema.Cost(), schema.Decision(), "ab").costs, 1)
    level = min(max(rule.fit(held_out)["threshold"], 0), 1)
    return {
        "recall": 1 - level**2,
        "specificity": 1 - (1 - level) ** 2,
        "false_positive_rate": (1 - level) ** 2,
        "flagged": 1 - level,
        "precision": (1 + level) / 2,
        "accepted_error": (1 - level) / 2,
    }[metric]


@pytest.mark.parametrize(
    ("metric", "value", "rows", "within"),
    [
        ("recall", 0.9, 60, (0.9, 0.925)),
        ("specificity", 0.9, 60, (0.9, 0.925)),
        ("false_positive_rate", 0.1, 60, (0.075, 0.1)),
        ("flagged", 0.05, 100, (0.045, 0.053)),
        ("precision", 0.8, 200, (0.795, 0.82)),
        ("accepted_error", 0.1, 200, (0.08, 0.105)),
    ],
)
def test_a_promise_holds_on_average_even_from_few_rows(metric, value, rows, within):
    random = np.random.RandomState(0)
    reached = np.mean([fitted_on_a_sample(metric, value, random, rows) for _ in range(500)])
    assert within[0] < reached < within[1]


def test_a_target_is_reached_on_later_rows_and_later_rows_change_no_earlier_threshold(study):
    frame, _ = payments(8000)
    job = ["classifier=lda", *target("recall", 0.9), *TIMED, *QUIET]
    result = prexp.run(job, data=frame)
    positives = (result.predictions.truth == "1").sum()
    assert result.metrics["recall"] == pytest.approx(0.9, abs=2 * np.sqrt(2 * 0.09 / positives))
    assert result.record.rank == "specificity"

    later = frame.index >= result.predictions.query("split == 2").row.min()
    frame.loc[later, ["a", "b", "fraud"]] = (
        payments(8000, seed=1)[0].loc[later, ["b", "a", "fraud"]].to_numpy()
    )
    changed = prexp.run(job, data=frame)
    # The last split's own test rows have changed, and still its threshold has not.
    assert changed.table("thresholds").threshold.tolist() == result.table("thresholds").threshold.tolist()
    assert changed.predictions.query("split < 2").equals(result.predictions.query("split < 2"))
    assert changed.table("thresholds").reached[2] < 0.7
    assert "the promise does not hold" in " ".join(changed.record.alerts)


def test_a_folds_threshold_does_not_see_its_test_rows_under_selection_and_calibration(study):
    frame, _ = payments(300)
    job = ["classifier=naive_bayes", "calibration=sigmoid", *target("precision", 0.5), "splitter=holdout"]
    job += ["splitter.stratify=false", "selection=nested", "+selection.grid.classifier=[lda,naive_bayes]"]
    job += ["selection.splitter=holdout", "dataset.drop=[day]", *QUIET]
    result = prexp.run(job, data=frame)
    frame.loc[result.predictions.row, "fraud"] = np.arange(len(result.predictions)) % 4 // 3
    changed = prexp.run(job, data=frame)
    assert np.isfinite(result.table("thresholds").threshold[0])
    assert changed.predictions.decision.equals(result.predictions.decision)
    assert changed.table("thresholds").threshold[0] == result.table("thresholds").threshold[0]


def test_posteriors_that_round_to_one_are_still_told_apart(study):
    result = prexp.run(["dataset=breast_cancer", "classifier=naive_bayes", *target("flagged", 0.2), *QUIET])
    assert (result.predictions.posterior_malignant == 1).mean() > 0.2
    assert result.metrics["flagged"] == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("rule", [[*AMOUNT, "dataset.drop=[amount,day]"], target("flagged", 0.1)])
def test_predict_and_export_decide_as_the_run_did(command, study, rule):
    import mlflow.pyfunc

    frame, _ = payments(400)
    frame[:300].to_csv("past.csv", index=False)
    frame[300:].to_csv("new.csv", index=False)
    data = ["dataset=file", "dataset.path=past.csv", "dataset.test_path=new.csv", "splitter=predefined"]
    ok(command(*data, "classifier=lda", *rule, *QUIET))
    (job,) = latest_jobs(study)
    tested = pd.read_parquet(job.folder / "predictions.parquet").decision.tolist()
    assert len(set(tested)) == 2
    assert "identical" in ok(command("reproduce", job.folder))
    ok(command("predict", job.folder, "new.csv", "-o", "out.csv"))
    assert pd.read_csv("out.csv", dtype=str).decision.tolist() == tested
    ok(command("export", job.folder, "-o", "model"))
    assert mlflow.pyfunc.load_model("model").predict(frame[300:]).decision.tolist() == tested


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (target("recall", 0.9), "is for two classes"),
        (target("accuracy", 0.9), "accepted_error"),
        (target("recall", 90), "decision.value"),
        (["dataset=breast_cancer", *target("recall", 0.9), "cost.reject=0.2"], "rejects no row"),
        (["dataset=tags", *target("recall", 0.9)], "one target column"),
        (["+decision.value=0.9"], "Add decision=target"),
        (
            [*target("accepted_error", 0.1), "selection=nested", "+selection.grid.decision.value=[0.1,0.2]"],
            "a promise",
        ),
        (["metric.unit=group"], "needs dataset.group"),
        (["dataset=shapes", "metric.importance=true"], "a table's columns"),
    ],
)
def test_what_cannot_be_done_is_refused(command, overrides, words):
    assert words in refusal(command(*overrides, "tracking=none"))
