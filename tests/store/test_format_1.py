"""Studies and models that the release of format 1 makes, opened with today's code."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from operations_support import ok

from prexp.store import migrations
from prexp.store.outputs import RECORD, jobs_in

pytestmark = pytest.mark.filterwarnings("ignore:.*Any type hint is inferred")  # as MLflow is imported

RELEASE = "c9fe831"
TABLE = "dataset=file dataset.path=table.csv"
COSTS = "cost.labels=[bad,good] cost.matrix=[[0,1],[4,0]]"
NESTED_KNN = "+classifier.estimator._target_=prexp.learners.KNN"
RUNS = {
    "ties": f"{TABLE} classifier.k=4",
    "calibrated": f"{TABLE} classifier=svm {COSTS}",
    "uncalibrated": f"{TABLE} classifier=logistic {COSTS}",
    "floored": f"{TABLE} classifier=qda",
    "bagged": f"{TABLE} classifier._target_=sklearn.ensemble.BaggingClassifier {NESTED_KNN}",
    "nested": f"{TABLE} selection=nested +selection.grid.classifier=[knn,svm] {COSTS}",
    "regression": f"{TABLE} regressor=knn dataset.target=level",
    "workbook": "dataset=file dataset.path=book.xlsx",
    "encoded": "dataset=file dataset.path=big5.csv",
    "own": f"{TABLE} classifier._target_=old_own.Wary classifier.k=3",
}
EXPORTED = ("calibrated", "own")
OWN = """
import prexp.learners

class Wary(prexp.learners.KNN):
    def fit(self, X, y):
        self.was_fitted_here_ = True
        return super().fit(X, y)
"""
MAKE = """
import json, sys
from prexp.app.cli import status_of

for arguments in json.loads(sys.argv[1]):
    assert status_of(arguments) == 0, arguments
"""


def write_table(folder):
    """With tied distances, gaps that tell the class, a subject's number, and a feature named like one."""
    random = np.random.default_rng(0)
    bad = random.random(80) < 0.35
    pd.DataFrame(
        {
            "mrn": random.permutation(np.repeat(random.choice(10**6, 40), 2)),
            "has_id": (random.random(80) < 0.3 + 0.4 * bad).astype(int),
            "level": random.integers(0, 3, 80) + bad,
            "test": np.where(random.random(80) < 0.5 * bad, np.nan, random.integers(0, 2, 80)),
            "kind": random.choice(["a", "b"], 80),
            "loan": np.where(bad, "bad", "good"),
        }
    ).to_csv(folder / "table.csv", index=False)


def write_files_now_read_otherwise(folder):
    """With a small sheet first, units, lookalike categories, and Big5, which was taken for GBK."""
    frame = pd.read_csv(folder / "table.csv")
    frame["kind"] = np.resize(["a", "A", "b"], 80)
    frame.insert(0, "size", [f"{row / 4} mm" for row in range(80)])
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        frame.iloc[:2, :2].to_excel(book, sheet_name="codes", index=False)
        frame.to_excel(book, sheet_name="rows", index=False)
    frame["loan"] = frame["loan"].map({"good": "通過", "bad": "失敗"})
    frame.to_csv(folder / "big5.csv", index=False, encoding="big5")


@pytest.fixture(scope="module")
def made_by_release(tmp_path_factory):
    root = Path(__file__).parents[2]
    archive = shutil.which("git") and subprocess.run(
        ["git", "archive", RELEASE, "prexp", "conf"], cwd=root, capture_output=True
    )
    if not archive or archive.returncode:
        pytest.skip(f"the git history, with the commit {RELEASE}, is not here")
    code, folder = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("study")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(code, filter="data")
    write_table(folder)
    write_files_now_read_otherwise(folder)
    (folder / "old_own.py").write_text(OWN)
    quick = "workers=1 splitter.folds=2 metric=minimal tracking=none"
    commands = [f"{run} {quick} hydra.run.dir={name}" for name, run in RUNS.items()]
    for name in EXPORTED:
        commands.append(f"predict {name} table.csv -o {name}.csv --trust")
        commands.append(f"export {name} -o {name}_model --trust")
    arguments = [sys.executable, "-c", MAKE, json.dumps([command.split() for command in commands])]
    environment = os.environ | {"PYTHONPATH": str(code)}
    ok(subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True))
    return folder


@pytest.fixture
def old_study(made_by_release, study):
    shutil.copytree(made_by_release, study, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*_model"))
    return study


def records_digest(folder):
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.rglob(RECORD)))).digest()


def test_runs_reproduce_predict_and_export_and_are_not_rewritten(command, old_study):
    before = records_digest(old_study)
    for name in RUNS.keys() - {"own"}:
        assert ": identical" in ok(command("reproduce", name)), name
    expected = pd.read_csv("calibrated.csv")
    answers = pd.read_csv(io.StringIO(ok(command("predict", "calibrated", "table.csv"))))
    pd.testing.assert_frame_equal(answers[expected.columns], expected)
    ok(command("export", "calibrated", "-o", "again"))
    answers = mlflow.pyfunc.load_model("again").predict(pd.read_csv("table.csv"))
    pd.testing.assert_frame_equal(answers[expected.columns], expected, check_dtype=False)
    assert records_digest(old_study) == before


def test_the_old_meaning_is_spelt_out(old_study):
    records = {name: jobs_in(old_study / name)[0].record for name in RUNS}
    assert {(record.format, record.migrated_from) for record in records.values()} == {(2, 1)}
    config = records["uncalibrated"].config
    assert config["calibration"]["method"] == "none"
    assert records["calibrated"].config["calibration"] == {"method": "sigmoid", "folds": 5}
    assert config["dataset"]["roles"]["identifier"] == ["has_id"]
    assert config["dataset"]["roles"]["number"] == ["mrn", "level", "test"]
    assert (config["metric"]["positive"], config["metric"]["rank"]) == ("bad", "expected_cost")
    knn, svm = (candidate.config for candidate in records["nested"].candidates)
    assert (knn["classifier"]["ties"], knn["calibration"]["method"]) == ("first", "none")
    assert (svm["preprocess"]["mark_gaps"], svm["calibration"]["method"]) == (False, "sigmoid")


def test_a_change_that_no_key_undoes_is_named_only_where_a_run_differs(command, old_study, monkeypatch):
    changes = [
        migrations.Change("Neighbours count anew.", lambda record: "KNN" in migrations.targets_of(record)[0]),
        migrations.Change("Trees grow anew.", lambda record: False),
    ]
    monkeypatch.setattr(migrations, "CHANGES", changes)
    assert "anew" not in ok(command("reproduce", "ties"))
    file = old_study / "ties/jobs/000/predictions.parquet"
    pd.read_parquet(file).assign(decision="other").to_parquet(file)
    said = command("reproduce", "ties").stdout
    assert "Changed since this run: Neighbours count anew." in said
    assert "Trees" not in said


@pytest.mark.parametrize("name", EXPORTED)
def test_a_model_gives_its_old_answers_beside_todays_code(made_by_release, old_study, name):
    sys.path.append(str(old_study))
    path = list(sys.path)
    model = mlflow.pyfunc.load_model(str(made_by_release / f"{name}_model"))
    answers = model.predict(pd.read_csv("table.csv"))
    pd.testing.assert_frame_equal(answers, pd.read_csv(f"{name}.csv"), check_dtype=False)
    assert sys.path == path
    assert "prexp.evaluation.evaluate" not in sys.modules
