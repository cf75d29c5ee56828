import io
import os
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
from operations_support import (
    PEOPLE,
    QUICK,
    UNTRACKED,
    files_with,
    free_port,
    latest_jobs,
    ok,
    people,
    refusal,
    started,
    wait_for_page,
    write_people,
)

from prexp import datasets
from prexp.runner.recalling import planned

CAREFUL = [
    "classifier=svm",
    "calibration=sigmoid",
    "cost.labels=['<=50K','../x']",
    "cost.matrix=[[0,1],[3,0]]",
    "cost.reject=0.4",
]
LOAD = """
import sys, mlflow.pyfunc, pandas
mlflow.set_tracking_uri(sys.argv[1])
model = mlflow.pyfunc.load_model(sys.argv[2])
model.predict(pandas.read_csv("new.csv")).to_csv("loaded.csv", index=False)
"""


def assert_same_answers(found, expected):
    """Through CSV, which makes gaps and types alike."""
    found, expected = (pd.read_csv(io.StringIO(frame.to_csv(index=False))) for frame in (found, expected))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


@pytest.fixture
def new_rows(study):
    """With other columns, in another order, an unseen category, gaps and no target."""
    write_people(study)
    frame = people()[["job", "hours", "age"]].assign(note="ignored")
    frame.loc[0, "job"] = "astronaut"
    frame.to_csv(study / "new.csv", index=False)
    return frame


def test_predictions_follow_the_costs_and_keep_the_order_of_rows(command, study, new_rows):
    ok(command(*PEOPLE, *CAREFUL, *UNTRACKED))
    run = latest_jobs(study)[0].record.id
    assert "Wrote 60 rows" in ok(command("predict", run, "new.csv", "-o", "out.csv"))
    answers = pd.read_csv("out.csv")
    risks = np.column_stack([3 * answers["posterior_../x"], answers["posterior_<=50K"], np.full(60, 0.4)])
    assert list(answers.decision.fillna("")) == list(np.array(["<=50K", "../x", ""])[risks.argmin(1)])
    assert list(answers.rejected) == list(answers.decision.isna())
    assert answers.decision.nunique(dropna=False) == 3
    assert (answers.decision == people().income)[~answers.rejected].mean() > 0.7

    new_rows[::-1].to_csv("reversed.csv", index=False)
    assert_same_answers(pd.read_csv(io.StringIO(ok(command("predict", run, "reversed.csv"))))[::-1], answers)
    new_rows.drop(columns="age").to_csv("short.csv", index=False)
    assert "age" in refusal(command("predict", run, "short.csv"))
    assert "absent.csv" in refusal(command("predict", run, "absent.csv"))
    assert "would overwrite your data" in refusal(command("predict", run, "new.csv", "-o", "people.csv"))
    assert "is there already" in refusal(command("export", run, "-o", "new.csv"))


@pytest.mark.slow
def test_an_exported_model_answers_in_a_new_process_and_over_http(command, study, new_rows):
    store = f"sqlite:///{study}/team.db"
    ok(command(*PEOPLE, *CAREFUL, *QUICK, f"tracking.uri={store}"))
    (job,) = latest_jobs(study)
    ok(command("predict", job.folder, "new.csv", "-o", "out.csv"))
    expected, folder = pd.read_csv("out.csv"), job.folder / "model"
    uri = ok(command("export", job.folder)).partition("Logged: ")[2].split()[0]
    assert not (study / "outputs/mlflow.db").exists()
    assert (folder / "model.skops").exists()
    assert not list(folder.rglob("*.pkl"))
    assert "prexp" not in (folder / "requirements.txt").read_text()
    assert not files_with(str(study), folder)

    ok(subprocess.run([sys.executable, "-c", LOAD, store, uri], capture_output=True, text=True))
    assert_same_answers(pd.read_csv("loaded.csv"), expected)

    port, path = free_port(), f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    serve = ["models", "serve", "-m", folder, "--env-manager", "local", "--host", "127.0.0.1", "--port", port]
    options = {"env": os.environ | {"PATH": path}, "output": subprocess.DEVNULL}
    with started(sys.executable, "-m", "mlflow", *serve, **options) as server:
        wait_for_page(server, f"http://127.0.0.1:{port}/ping")
        for rows in (slice(None), slice(3, 4), slice(5, 6)):  # in one row, a gap is a whole column
            body = f'{{"dataframe_records": {new_rows[rows].to_json(orient="records")}}}'
            headers = {"Content-Type": "application/json"}
            reply = requests.post(f"http://127.0.0.1:{port}/invocations", body, headers=headers, timeout=60)
            assert reply.ok, reply.text
            assert_same_answers(pd.DataFrame(reply.json()["predictions"]), expected[rows])


@pytest.mark.parametrize(
    "overrides",
    [
        "experiment=polynomial preprocess.degree=3 regressor.alpha=0.1 splitter.repeats=1",
        "experiment=multilabel classifier=logistic dataset.rows=60",
        "experiment=clustering clusterer.clusters=3",
        "experiment=semi_supervised dataset=iris supervision.hidden=0.5",
        "experiment=text classifier=logistic dataset.rows=45",
        "experiment=images preprocess=hog dataset.rows=45",
        "experiment=strings classifier.k=3 dataset.rows=30",
        "experiment=sequences classifier=knn dataset.rows=24",
        "dataset=sequences classifier=hmm dataset.rows=24",
        "experiment=trees classifier.k=1 dataset.rows=12",
        "experiment=graphs classifier.distance=cosine",
        "dataset=iris classifier=boosting preprocess=pca calibration=isotonic",
        "dataset=iris classifier=mlp preprocess=kbest preprocess.k=2 cost=balanced",
    ],
)
def test_every_task_and_input_reproduces_predicts_and_exports(command, study, overrides):
    folds = ["splitter.folds=2"] * ("clustering" not in overrides)
    ok(command("-m", *overrides.split(), *folds, "workers=1", "tracking=none"))
    (job,) = latest_jobs(study)
    assert "identical" in ok(command("reproduce", job.folder))
    dataset = planned(job.record.id, [], False)[2].jobs[0].task.dataset
    frame = datasets.frame_from_inputs(dataset.inputs.take(np.arange(0, len(dataset), 3)), dataset.columns)
    frame.to_csv("new.csv", index=False)
    ok(command("predict", job.folder, "new.csv", "-o", "out.csv"))
    answers = pd.read_csv("out.csv")
    assert len(answers) == len(frame)
    assert answers.decision.nunique() > 1
    ok(command("export", job.folder, "-o", "model"))
    assert_same_answers(mlflow.pyfunc.load_model("model").predict(frame), answers)


def test_after_a_test_file_the_model_is_the_very_one_that_was_tested(command, study):
    frame = people(90)
    frame[:60].to_csv("people.csv", index=False)
    frame[60:].to_csv("later.csv", index=False)
    grid = ["selection=nested", "+selection.grid.classifier.n_estimators=[2,5]", "cost.reject=0.3"]
    tested = ["dataset.test_path=later.csv", "splitter=predefined", "classifier=forest", *grid]
    ok(command(*PEOPLE, *tested, "workers=1", "tracking=none"))
    (job,) = latest_jobs(study)
    said = ok(command("predict", job.folder, "later.csv", "-o", "out.csv"))
    answers = pd.read_csv("out.csv")
    assert_same_answers(answers, pd.read_parquet(job.folder / "predictions.parquet")[answers.columns])
    assert "Fitted on 60 rows of the training file" in said
    assert f"Selection chose n_estimators={job.record.chosen[0]['classifier.n_estimators']}" in said


def test_new_data_that_is_plainly_unlike_the_training_data_gets_an_alert(command, study):
    write_people(study)
    ok(command(*PEOPLE, *UNTRACKED))
    (job,) = latest_jobs(study)
    assert command("predict", job.folder, "people.csv").stderr.splitlines() == [
        "Fitted on all 60 rows of people, in the way that the run has validated."
    ]
    unlike = people().assign(age=None, hours=people().hours * 100, job="astronaut")
    unlike.to_csv("unlike.csv", index=False)
    done = command("predict", job.folder, "unlike.csv")
    assert all(f"'{name}'" in done.stderr for name in ("age", "hours", "job"))
    assert len(pd.read_csv(io.StringIO(ok(done)))) == 60
    assert "Fitted on all 60 rows" in ok(command("export", job.folder, "-o", "model"))
    with pytest.warns(UserWarning, match="'hours'"):
        mlflow.pyfunc.load_model("model").predict(people().assign(hours=unlike.hours).drop(columns="income"))
