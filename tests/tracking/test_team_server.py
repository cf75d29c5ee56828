import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
import requests
from mlflow import MlflowClient
from mlflow_support import mlflow_server
from operations_support import (
    PREXP,
    QUICK,
    assert_mirrored,
    family,
    files_with,
    finish,
    free_port,
    gated_sweep,
    has_ended,
    kill,
    latest_jobs,
    ok,
    refusal,
    runs_in,
    started,
    until,
    waiting_at_gate,
)

from prexp.store.outputs import Outputs

PASSWORD, FROM_ENVIRONMENT = "hunter2-Zq", "private-Xy7"


@pytest.fixture
def postgresql():
    if not (found := sorted(Path("/usr/lib/postgresql").glob("*/bin"))):
        pytest.skip("PostgreSQL is not installed; .ci/install-postgresql does that")
    user, port = "postgres" if os.getuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            whole = [found[-1] / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(whole, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--auth=trust", "--username=prexp", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql+psycopg2://prexp@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.mark.slow
def test_a_server_that_is_down_and_then_dies_loses_nothing(command, study, postgresql, monkeypatch):
    monkeypatch.setenv("PRIVATE", FROM_ENVIRONMENT)
    port, artifacts = free_port(), study / "on_server"
    store = f"tracking.uri=http://ann:{PASSWORD}@127.0.0.1:{port}"
    results = [command("dataset=shapes", "dataset.rows=30", store, *QUICK, "metric=full")]
    ok(results[0])
    assert "the server does not answer" in results[0].stderr
    assert "prexp sync tracking.uri=" in results[0].stderr
    (pictured,) = latest_jobs(study)
    assert "with the password in it" in refusal(command("sync"), 1)

    with mlflow_server(postgresql, artifacts, port) as server:
        sweep = [*gated_sweep(study, "1,5"), store, *QUICK]
        with started(*PREXP, *sweep, "dataset=file", *_data_named_by_variable(study)) as running:
            until(lambda: waiting_at_gate(study) and len(list(study.glob("outputs/.mlflow/*/sent/*"))) == 2)
            kill(family(server))
            (study / "gate").unlink()
            results.append(finish(running))
    ok(results[-1])
    assert "lacks 2 runs" in results[-1].stderr

    with mlflow_server(postgresql, artifacts, port):
        results += [command("sync", store), command("sync", store)]
        assert "Sent 2 runs" in ok(results[-2])
        assert "Sent 0 runs" in ok(results[-1])
        client = MlflowClient(f"http://127.0.0.1:{port}")
        assert_mirrored(client, list(Outputs.here().jobs()))
        assert all(run.info.artifact_uri.startswith("mlflow-artifacts:") for run in runs_in(client))
        assert pictured.record.local_files
        assert not {path.name for path in artifacts.rglob("*")} & set(pictured.record.local_files)
        results.append(command("export", pictured.folder, store))
        assert "Logged: models:/" in ok(results[-1])
        held = repr([run.to_dictionary() for run in runs_in(client)])
    for secret in (PASSWORD, FROM_ENVIRONMENT):
        assert secret not in held + "".join(result.stdout + result.stderr for result in results)
        assert not files_with(secret, study / "outputs", artifacts)


def _data_named_by_variable(study):
    rows = "".join(f"{row},{'ab'[row % 2]}\n" for row in range(0, 90, 3))
    (study / f"{FROM_ENVIRONMENT}.csv").write_text(f"x,y\n{rows}")
    return ["dataset.path='${oc.env:PRIVATE}.csv'"]


def test_an_address_from_the_environment_is_not_shown(process, study):
    address = f"http://127.0.0.1:{free_port()}"
    result = process("tracking.uri=${oc.env:STORE}", *QUICK, env=os.environ | {"STORE": address})
    assert address not in ok(result) + result.stderr
    assert "prexp sync tracking.uri='${oc.env:STORE}'" in result.stderr
    assert not files_with(address, study)


@pytest.mark.slow
def test_the_ui_starts_and_stops(command, study):
    assert "There is no store" in refusal(command("ui"))
    ok(command(*QUICK))
    port = free_port()
    with started(*PREXP, "ui", "--port", port) as ui:
        assert f"http://127.0.0.1:{port}/#/experiments/1/runs" in ui.stdout.readline()
        search = f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/search"
        assert len(requests.post(search, json={"experiment_ids": ["1"]}, timeout=120).json()["runs"]) == 1
        assert f"Port {port} cannot be used" in refusal(command("ui", "--port", port))
        processes = family(ui)
        ui.send_signal(signal.SIGTERM)
        refusal(finish(ui), 130)
        assert all(map(has_ended, processes))
