import numpy as np
import pandas as pd
import pytest
from operations_support import refusal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import prexp

JOB = ["dataset.weight=weight", "splitter=holdout", "tracking=none", "workers=1"]


def survey(rows):
    """Only one in five of the negative rows is kept, and then weighs five times as much."""
    random = np.random.RandomState(0)
    x = random.standard_normal(rows)
    frame = pd.DataFrame({"x": x, "weight": 1000.0, "y": (random.rand(rows) < expit(2 * x - 2)).astype(int)})
    frame.loc[frame.y == 0, "weight"] = 5000.0
    return frame[(frame.y == 1) | (random.rand(rows) < 0.2)].reset_index(drop=True)


@pytest.mark.parametrize(
    "learner", [LogisticRegression(tol=1e-9), make_pipeline(LogisticRegression(tol=1e-9))]
)
def test_a_fit_is_scikit_learns_with_weights_of_mean_one_and_without_those_of_zero(study, learner):
    frame = survey(600)
    frame.loc[::7, "weight"] = 0.0
    tested = prexp.run([*JOB, "preprocess=none"], data=frame, classifier=learner).predictions
    train = frame.drop(tested.row).query("weight > 0")
    peer = LogisticRegression(tol=1e-9).fit(train[["x"]], train.y, train.weight / train.weight.mean())
    expected = peer.predict_proba(frame.loc[tested.row, ["x"]])[:, 1]
    assert tested.posterior_1.to_numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("calibration", ["auto", "sigmoid", "isotonic"])
def test_calibration_gives_the_posteriors_of_the_weighted_population(study, calibration):
    frame = survey(12_000)
    job = [
        *JOB,
        "classifier=adaboost",
        "classifier.n_estimators=8",
        f"calibration={calibration}",
        "cost.reject=0.4",
    ]
    result = prexp.run([*job, "metric=minimal"], data=frame)
    tested = frame.loc[result.predictions.row]
    errors = result.predictions.posterior_1.to_numpy() - expit(2 * tested.x - 2)
    assert abs(np.average(errors, weights=tested.weight)) < 0.02  # unweighted, it would be 0.2


def test_a_target_counts_the_weights(study):
    job = [*JOB, "classifier=logistic", "decision=target", "decision.metric=flagged", "decision.value=0.1"]
    frame = survey(12_000)
    tested = prexp.run([*job, "metric=minimal"], data=frame).predictions
    flagged = tested.decision == "1"
    assert np.average(flagged, weights=frame.weight[tested.row]) == pytest.approx(0.1, abs=0.015)
    assert flagged.mean() > 0.18


@pytest.mark.parametrize(
    ("override", "words"),
    [("classifier=knn", "KNN cannot take weights"), ("supervision=self_training", "takes no weights")],
)
def test_what_takes_no_weights_is_refused_before_any_work(command, study, override, words):
    survey(200).to_csv("survey.csv", index=False)
    assert words in refusal(command("dataset=file", "dataset.path=survey.csv", *JOB, override))
    assert not (study / "outputs").exists()
