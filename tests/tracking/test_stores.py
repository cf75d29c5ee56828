import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest
import sqlalchemy
from alembic import command as alembic
from mlflow import MlflowClient
from mlflow.store.db import utils
from mlflow.store.tracking.dbmodels.initial_models import Base
from operations_support import (
    PEOPLE,
    PREXP,
    QUICK,
    UNTRACKED,
    assert_mirrored,
    client_of,
    finish,
    latest_jobs,
    ok,
    refusal,
    runs_in,
    started,
    write_people,
)

from prexp.store.outputs import PREDICTIONS, Outputs, read_record
from prexp.tracking import internals, runs
from prexp.tracking.address import sqlite_uri


def test_a_record_is_on_disk_before_mlflow_hears_of_it_and_a_half_sent_run_is_completed(
    command, study, monkeypatch
):
    ok(command(*UNTRACKED))
    (job,) = latest_jobs(study)
    on_disk = []

    def cut_short(*_):
        on_disk.append(read_record(job.folder) == job.record and (job.folder / PREDICTIONS).exists())
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(internals, "has_known_tables", lambda _: False)
        patch.setattr(MlflowClient, "log_inputs", cut_short)
        assert "Nothing is lost" in refusal(command("sync", "--all"), 1)
    assert on_disk == [True]
    assert [run.info.status for run in runs_in(client_of(study))] == ["RUNNING"]
    ok(command("compare"))
    assert_mirrored(client_of(study), [job])


@pytest.mark.slow
def test_eight_sweeps_at_once_on_a_new_store(study):
    with ExitStack() as stack:
        sweeps = [
            stack.enter_context(started(*PREXP, "-m", "classifier.k=1,3", f"seed={seed}", *QUICK))
            for seed in range(8)
        ]
        results = [finish(sweep) for sweep in sweeps]
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 8
    jobs = list(Outputs.here().jobs())
    assert len(jobs) == 16
    assert_mirrored(client_of(study), jobs)
    assert len(runs_in(client_of(study), "sweep")) == 8


def test_a_study_is_copied_and_moved_under_odd_names(command, study, monkeypatch):
    first, copy, moved = (study / name for name in ("a?b 100%", "研究 %41 #1", "moved"))
    first.mkdir()
    write_people(first)
    monkeypatch.chdir(first)
    ok(command(*PEOPLE, *QUICK))
    (job,) = latest_jobs(first)
    shutil.copytree(first, copy)
    monkeypatch.chdir(copy)
    first.rename(moved)
    ok(command(*PEOPLE, "classifier=lda", *QUICK))
    assert_mirrored(client_of(copy), [job, *latest_jobs(copy)])
    monkeypatch.chdir(study)
    assert "identical" in ok(command("reproduce", moved / job.folder.relative_to(first)))
    monkeypatch.chdir(moved)
    assert "Sent 0 runs" in ok(command("sync"))
    assert_mirrored(client_of(moved), [job])
    assert set(study.iterdir()) == {copy, moved}


def test_odd_labels_a_stray_run_id_and_a_deleted_experiment(command, study, monkeypatch):
    monkeypatch.setenv("MLFLOW_RUN_ID", "0" * 32)
    write_people(study)
    ok(command(*PEOPLE, *QUICK, "metric=full"))
    client, (job,) = client_of(study), latest_jobs(study)
    (run,) = runs_in(client)
    assert any("<=50K" in name for name in job.record.metrics)
    assert {runs.safe_key(name) for name in job.record.metrics} <= set(run.data.metrics)
    assert run.inputs.dataset_inputs[0].dataset.digest == job.record.data.digest
    client.delete_experiment(run.info.experiment_id)
    ok(command(*QUICK))
    assert "Sent 0 runs" in ok(command("sync"))
    assert_mirrored(client, latest_jobs(study))


def test_keys_are_valid_and_stay_apart():
    from mlflow.utils.validation import _validate_metric_name

    labels = [
        "<=50K",
        ">50K",
        "../x",
        "..",
        ".",
        "a/b",
        "a:b",
        "e\u0301",
        "良性",
        "[1,2)",
        "x" * 300,
        "x" * 301,
    ]
    keys = {runs.safe_key(f"recall/{label}") for label in labels}
    assert len(keys) == len(labels)
    for key in keys:
        _validate_metric_name(key)


def test_stores_of_other_mlflow_versions(command, process, study):
    ok(command(*UNTRACKED))
    database = study / "outputs/mlflow.db"
    engine = sqlalchemy.create_engine(sqlite_uri(database))
    Base.metadata.create_all(engine)
    config = utils._get_alembic_config(sqlite_uri(database))
    with engine.begin() as config.attributes["connection"]:
        alembic.upgrade(config, "+20")
    engine.dispose()
    assert "Sent 1 run" in ok(command("sync", "--all"))
    assert_mirrored(client_of(study), latest_jobs(study))
    assert len(list(study.glob("outputs/mlflow.db.before-mlflow-*"))) == 1

    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("update alembic_version set version_num = 'future'")
    before = database.read_bytes()
    assert "pip install --upgrade mlflow" in refusal(command("sync"), 1)
    assert database.read_bytes() == before
    database.write_bytes(b"damaged" * 100)
    assert "Move it away" in refusal(command("sync"), 1)
    database.unlink()
    assert "Sent 1 run" in ok(process("sync"))
