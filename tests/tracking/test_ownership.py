"""prexp changes nothing in a store that it did not write."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from mlflow import MlflowClient
from operations_support import UNTRACKED, assert_mirrored, latest_jobs, ok, refusal, runs_in

from prexp.tracking import internals
from prexp.tracking.address import sqlite_uri

SEND = ["sync", "--all", "tracking.uri=sqlite:///team.db"]
KIND = {"mlflow.experimentKind": "custom_model_development"}


def execute(database, statement):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_a_users_experiment_keeps_its_artifacts_also_when_prexp_logs_to_it(command, study, team):
    location = (study / "bigdisk/mlartifacts").as_uri()
    theirs = team.create_experiment("prexp", location, KIND)
    run = team.create_run(theirs).info
    team.log_text(run.run_id, "kept", "notes.txt")
    ok(command(*UNTRACKED))
    ok(command(*SEND))
    (study / "bigdisk").rename(study / "unmounted")
    ok(command(*SEND))
    assert team.get_experiment(theirs).artifact_location == location
    assert [one.info.artifact_uri.startswith(location) for one in runs_in(team)] == [True, True]


@pytest.mark.parametrize("format_1", [False, True])
def test_a_move_takes_prexps_runs_along_and_not_a_users(command, study, team, monkeypatch, format_1):
    ok(command(*UNTRACKED))
    ok(command(*SEND))
    run = team.create_run(team.get_experiment_by_name("prexp").experiment_id).info
    team.set_terminated(run.run_id)
    if format_1:
        execute("team.db", "delete from experiment_tags where key = 'prexp.made'")
    copy = study / "copy"
    shutil.copytree(study, copy, ignore=shutil.ignore_patterns("copy"))
    monkeypatch.chdir(copy)
    assert "Sent 0 runs" in ok(command(*SEND))
    client = MlflowClient(sqlite_uri(copy / "team.db"))
    assert client.get_run(run.run_id).info.artifact_uri == run.artifact_uri
    assert client.get_experiment_by_name("prexp").artifact_location == (copy / "mlartifacts").as_uri()
    assert runs_in(client, "job")[0].info.artifact_uri.startswith(copy.as_uri())
    assert_mirrored(client, latest_jobs(copy))


@pytest.mark.parametrize("made_by_prexp", [False, True])
def test_a_deleted_experiment_that_is_partly_a_users_is_left_as_it_is(command, study, team, made_by_prexp):
    theirs = team.create_experiment("prexp", (study / "files").as_uri(), KIND)
    if made_by_prexp:
        team.set_experiment_tag(theirs, "prexp.made", "true")
        team.set_terminated(team.create_run(theirs).info.run_id)
    team.delete_experiment(theirs)
    ok(command(*UNTRACKED))
    before = (study / "team.db").read_bytes()
    assert "'prexp' is deleted" in refusal(command(*SEND), 1)
    assert (study / "team.db").read_bytes() == before
    team.restore_experiment(theirs)
    assert "Sent 1 run" in ok(command(*SEND))


def test_a_users_store_from_an_older_mlflow_is_not_upgraded(command, study, team):
    ok(command(*UNTRACKED))
    team.create_run("0")
    execute("team.db", f"update alembic_version set version_num = '{internals.schema_revisions()[1]}'")
    before = (study / "team.db").read_bytes()
    assert "mlflow db upgrade" in refusal(command(*SEND), 1)
    assert (study / "team.db").read_bytes() == before
    shutil.copy("team.db", "outputs/mlflow.db")
    assert "mlflow db upgrade" in refusal(command("sync", "--all"), 1)
    assert (study / "outputs/mlflow.db").read_bytes() == before
