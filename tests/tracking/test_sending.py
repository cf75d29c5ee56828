import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest
import sqlalchemy
from operations_support import (
    MANY_SCORES,
    PREXP,
    QUICK,
    UNTRACKED,
    assert_mirrored,
    family,
    files_with,
    finish,
    has_ended,
    kill,
    latest_jobs,
    ok,
    refusal,
    runs_in,
    started,
    until,
)

from prexp.store.outputs import PREDICTIONS, RECORD, SCORES
from prexp.tracking.address import Address
from prexp.tracking.database import connection_uri

TEAM = "tracking.uri=sqlite:///team.db"
SEND = ["sync", "--all", TEAM]


def test_a_locked_store_is_reported_and_loses_nothing(command, study, team):
    store = "tracking.uri='sqlite:///team.db?timeout=0.2'"
    with closing(sqlite3.connect("team.db")) as other:
        other.execute("begin immediate")
        result = command(store, *QUICK)
        ok(result)
        assert "keeps the file locked" in result.stderr
        other.rollback()
        other.execute("begin exclusive")
        assert "keeps the file locked" in refusal(command("sync", store), 1)
    assert "Sent 1 run" in ok(command("sync", TEAM))
    assert_mirrored(team, latest_jobs(study))
    assert [path.name for path in study.glob("team*")] == ["team.db"]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize("signal", [2, 9])
def test_a_command_that_is_stopped_neither_waits_for_mlflow_nor_leaves_a_process(
    command, study, team, signal
):
    """The store stays locked for longer than any test may take."""
    with closing(sqlite3.connect("team.db")) as other:
        other.execute("begin exclusive")
        with started(*PREXP, "tracking.uri='sqlite:///team.db?timeout=9999'", *QUICK) as run:
            until(lambda: list(study.glob("outputs/*/results.csv")) or run.poll() is not None)
            processes = family(run)
            try:
                run.send_signal(signal)
                assert finish(run).returncode in (130, -9)
                until(lambda: all(map(has_ended, processes)))
            finally:
                kill(processes)
    assert "Sent 1 run" in ok(command("sync", TEAM))


def test_a_path_reaches_sqlalchemy_as_it_is(tmp_path):
    folder = tmp_path / "my study %41"
    uri = connection_uri(Address.of(None, folder / "outputs"))
    assert sqlalchemy.make_url(uri).database == (folder / "outputs/mlflow.db").as_posix()


def test_runs_are_found_past_a_thousand_experiments(command, study, team, monkeypatch):
    ok(command(*MANY_SCORES, *UNTRACKED))
    ok(command(*SEND))
    (job,), (run,) = latest_jobs(study), runs_in(team)
    assert (job.folder / SCORES).samefile(*study.glob(f"mlartifacts/*/artifacts/{SCORES}"))
    with closing(sqlite3.connect("team.db")) as connection, connection:
        connection.executemany(
            "insert into experiments (name, lifecycle_stage, creation_time) values (?, 'active', ?)",
            [(f"later {number}", 2**50) for number in range(1100)],
        )
    assert run.info.experiment_id not in [one.experiment_id for one in team.search_experiments()]
    assert "Sent 0 runs" in ok(command(*SEND))

    (study / "colleague").mkdir()
    monkeypatch.chdir(study / "colleague")
    monkeypatch.delenv("MLFLOW_LOGGING_LEVEL")
    assert "identical" in ok(command("reproduce", run.info.run_id[:8], "tracking.uri=sqlite:///../team.db"))
    assert "MLFLOW_LOGGING_LEVEL" not in os.environ


def test_damaged_jobs_are_named_and_not_sent(command, study, team):
    ok(command("-m", "classifier.k=1,3,5", *UNTRACKED))
    whole, first, second = latest_jobs(study)
    intact = (first.folder / PREDICTIONS).read_bytes()
    (first.folder / PREDICTIONS).write_bytes(intact[:100])
    (second.folder / RECORD).write_text("{")
    said = refusal(result := command(*SEND), 1)
    assert str(first.folder / PREDICTIONS) in said
    assert str(second.folder / RECORD) in said
    assert "lacks none" not in result.stdout
    assert_mirrored(team, [whole])
    (whole.folder / RECORD).write_text("{")
    run_id = runs_in(team, "job")[0].info.run_id
    assert f"{whole.folder / RECORD} is missing" in refusal(command("reproduce", run_id, TEAM))


@pytest.mark.parametrize(
    ("written", "without_variable"),
    [("${oc.env:CLIENT}", None), ("${seed}-${oc.env:CLIENT,'a ${oc.env:ABSENT,b}'}", "0-a b")],
)
def test_an_experiment_from_the_environment_is_looked_up_when_it_is_sent(
    command, study, team, monkeypatch, written, without_variable
):
    def run():
        ok(command(*UNTRACKED))
        file = latest_jobs(study)[0].folder / RECORD
        file.write_text(json.dumps(json.loads(file.read_bytes()) | {"experiment": written}))

    run()
    if without_variable:
        ok(command(*SEND))
        assert team.get_experiment_by_name(without_variable)
        run()
    else:
        assert "the variable CLIENT, which is not set" in refusal(command(*SEND), 1)
    monkeypatch.setenv("CLIENT", "private-Qz8")
    assert "Sent 1 run" in ok(command(*SEND))
    latest = team.search_experiments()[0]
    assert latest.name.removeprefix("0-") == "private-Qz8"
    assert len(team.search_runs([latest.experiment_id])) == 1
    assert not files_with("private-Qz8", study / "outputs", study / "mlartifacts")
