"""What prexp writes straight into its own store is what MLflow's client would have written."""

import math
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from operations_support import (
    PEOPLE,
    UNTRACKED,
    assert_mirrored,
    client_of,
    latest_jobs,
    ok,
    refusal,
    runs_in,
    write_people,
)

from prexp.store.outputs import PREDICTIONS
from prexp.tracking import database, internals, writers
from prexp.tracking.address import Address
from prexp.tracking.outbox import Outbox
from prexp.tracking.runs import content_of

IDS = {"run_uuid", "artifact_uri", "dataset_uuid", "input_uuid", "source_id", "destination_id"}
TIMES = {"creation_time", "last_update_time"}


def rows_in(store):
    """Those of every table, without what differs by chance."""
    with closing(sqlite3.connect(store)) as connection:
        connection.row_factory = sqlite3.Row
        tables = [
            name for (name,) in connection.execute("select name from sqlite_master where type = 'table'")
        ]
        return {
            table: sorted(
                repr({key: value for key, value in dict(row).items() if key not in IDS | TIMES})
                for row in connection.execute(f"select * from {table}")
            )
            for table in tables
        }


@pytest.fixture
def jobs(command, study, own_store):
    """A sweep that has not been sent."""
    write_people(study)
    ok(command("-m", "classifier.k=1,3,5", *PEOPLE, *UNTRACKED))
    return latest_jobs(study)


def test_both_ways_write_the_same_rows_and_files(study, own_store, jobs):
    odd = {"odd": [1.0, math.inf, -math.inf], "undefined": [0.5, math.nan], "whole": [3]}
    contents = [content_of(job.record, job.folder, is_local=True) for job in jobs]
    contents[0] = replace(contents[0], metrics=contents[0].metrics | odd)
    rows, files = [], []
    for kind in (writers.Writer, writers.SqlWriter):
        address = Address.of(f"sqlite:///{kind.__name__}.db", study / "outputs")
        address.database.write_bytes(own_store.read_bytes())
        writer = kind(address, database.open_store)
        experiment = writer.experiment_id("研究")
        run_ids = writer.write([writers.Parcel(experiment, content, False) for content in contents])
        assert writer.tag_experiment(experiment, "view", "{}")
        assert writer.write([writers.Parcel(experiment, contents[1], True)]) == [run_ids[1]]
        rows.append(rows_in(address.database))
        folder = Path(writer.client.download_artifacts(run_ids[0], ""))
        files.append({path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")})
    assert len(rows[0]["runs"]) == 3
    assert rows[0] == rows[1]
    assert Path(PREDICTIONS) in files[0]
    assert files[0] == files[1]


def test_a_studys_own_store_is_written_without_mlflow(study, jobs):
    program = f"""
import sys
from prexp.tracking.sender import Address, Outbox, Outputs, Sender
outputs = Outputs.here()
address = Address.of(None, outputs.root)
outbox = Outbox(outputs, address.key)
outbox.add({jobs[0].record.id!r}, {jobs[0].record.sweep!r}, "jobs/000")
Sender(address, outbox).drain()
print(sorted({{"mlflow", "numpy", "sqlalchemy"}} & set(sys.modules)))
"""
    assert ok(subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)) == "[]\n"
    assert_mirrored(client_of(study), jobs[:1])


def test_a_run_that_is_refused_holds_up_none_that_went_with_it(command, study, jobs, monkeypatch):
    insert_run = internals.insert_run

    def refusing(connection, experiment, run, artifacts, content, tag):
        insert_run(connection, experiment, run, artifacts, content, tag)
        if content.name == "k=3":
            raise sqlite3.IntegrityError("refused")

    with monkeypatch.context() as patch:
        patch.setattr(internals, "insert_run", refusing)
        assert "lacks 1 more" in refusal(command("sync", "--all"), 1)
    assert_mirrored(client_of(study), [jobs[0], jobs[2]])
    assert "Sent 1 run" in ok(command("sync"))
    assert_mirrored(client_of(study), jobs)
    assert len(list(study.glob("outputs/mlartifacts/*"))) == len(runs_in(client_of(study))) == 4


def test_runs_that_lack_only_their_receipts_are_not_sent_again(command, study, jobs, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Outbox, "mark_sent", interrupt)
        refusal(command("sync", "--all"), 130)
    before = rows_in(study / "outputs/mlflow.db")
    assert len(before["runs"]) == 4
    ok(command("sync"))
    assert rows_in(study / "outputs/mlflow.db") == before
    assert len(list(study.glob("outputs/.mlflow/*/sent/*"))) == 4


def test_the_times_and_what_was_reused_reach_mlflow(command, study, jobs):
    ok(command("sync", "--all"))
    runs = {run.info.run_name: run.data for run in runs_in(client_of(study), "job")}
    for record in (job.record for job in jobs):
        assert runs[record.name].metrics["fit_seconds"] == record.fit_seconds > 0
        assert runs[record.name].metrics["predict_seconds"] == record.predict_seconds > 0
        assert runs[record.name].tags["prexp.reuse"] == record.reuse == "shared"
