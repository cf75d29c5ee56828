import os
import random
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import ExitStack, closing, suppress

import pytest
import sqlalchemy
from alembic import command as alembic
from joblib import cpu_count
from mlflow.store.db import utils
from mlflow.store.tracking.dbmodels.initial_models import Base
from operations_support import (
    PEOPLE,
    PREXP,
    QUICK,
    UNTRACKED,
    assert_mirrored,
    client_of,
    family,
    finish,
    gated_sweep,
    kill,
    latest_jobs,
    ok,
    outcomes,
    refusal,
    runs_in,
    started,
    until,
    write_people,
)

from prexp.tracking import runs
from prexp.tracking.address import sqlite_uri
from prexp.tracking.outputs import PREDICTIONS, Outputs, read_record

SWEEP = ["-m", "dataset=wine", "classifier=knn,lda,qda,tree", "seed=0,1,2"]
_undisturbed = []


@pytest.mark.parametrize("seed", range(int(os.environ.get("PREXP_KILLED_SWEEPS", 3))))
def test_a_sweep_killed_and_resumed_ends_as_an_undisturbed_one(command, study, seed):
    if not _undisturbed:
        ok(command(*SWEEP, "workers=1", "tracking=none"))
        _undisturbed.extend(outcomes(latest_jobs(study)))
        shutil.rmtree(study / "outputs")
    chance, number = random.Random(seed), (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)[seed % 3]
    sign, count = chance.choice(["*/jobs/[0-9]*", ".mlflow/*/sent/*"]), chance.randrange(10)
    with started(*PREXP, *SWEEP) as sweep:
        until(lambda: list(study.glob("outputs/*/record.json")) or sweep.poll() is not None)
        until(lambda: len(list(study.glob(f"outputs/{sign}"))) >= count or sweep.poll() is not None)
        time.sleep(chance.random() / 20)
        if number == signal.SIGKILL and seed % 2 == 0:
            kill(family(sweep))  # the writer to MLflow too
        with suppress(ProcessLookupError):
            (os.killpg if number == signal.SIGINT else os.kill)(sweep.pid, number)
        ended = finish(sweep)
    assert ended.returncode in (0, 130, -signal.SIGKILL), ended.stderr
    assert "Traceback" not in ended.stderr
    kept = {job.record.id for job in latest_jobs(study)}

    ok(command(*SWEEP, "workers=1", "resume=true"))
    jobs = latest_jobs(study)
    assert outcomes(jobs) == _undisturbed
    assert kept <= {job.record.id for job in jobs}
    assert_mirrored(client_of(study), jobs)


def test_a_record_is_on_disk_before_mlflow_hears_of_it_and_a_half_sent_run_is_completed(
    command, study, monkeypatch
):
    ok(command(*UNTRACKED))
    (job,) = latest_jobs(study)
    send, on_disk = runs.send, []

    def cut_short(client, experiment, record, folder, *more):
        on_disk.append(read_record(folder) == record and (folder / PREDICTIONS).exists())
        client.log_inputs = None
        return send(client, experiment, record, folder, *more)

    with monkeypatch.context() as patch:
        patch.setattr(runs, "send", cut_short)
        assert "Nothing is lost" in refusal(command("sync", "--all"), 1)
    assert on_disk == [True]
    assert [run.info.status for run in runs_in(client_of(study))] == ["RUNNING"]
    ok(command("compare"))
    assert_mirrored(client_of(study), [job])


@pytest.mark.skipif(cpu_count() < 2, reason="workers need two cores")
def test_a_job_that_kills_its_worker_fails_alone(process, study):
    sweep = gated_sweep(study, "1,13,3")
    # Large enough to start in the workers.
    result = process(*sweep, "dataset=digits", "splitter.folds=2", "metric=minimal", "tracking=none")
    refusal(result, 1)
    records = [job.record for job in latest_jobs(study)]
    assert [record.status for record in records] == ["FINISHED", "FAILED", "FINISHED"]
    assert "worker process died" in records[1].error


@pytest.mark.parametrize(("room", "kept"), [(2_000, 0), (900_000, 2)])
def test_a_full_disk_leaves_nothing_half_written(command, process, study, room, kept):
    """A limit on the size of files fails writes as a full disk does: here a job's, or the store's."""
    sweep = ["-m", "classifier.k=1,3", *QUICK]
    result = process(
        *sweep,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert ("prexp sync" if kept else "resume=true") in refusal(result, int(not kept))
    assert len(latest_jobs(study)) == len(list(study.glob("outputs/*/jobs/*"))) == kept
    ok(command(*sweep, "resume=true"))
    assert_mirrored(client_of(study), latest_jobs(study))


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
