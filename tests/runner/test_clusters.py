import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
from operations_support import (
    PREXP,
    assert_mirrored,
    client_of,
    family,
    files_with,
    finish,
    free_port,
    gated_sweep,
    has_ended,
    kill,
    latest_jobs,
    ok,
    outcomes,
    refusal,
    started,
    until,
    waiting_at_gate,
    write_people,
)
from unruly_support import write_unruly

from prexp.store import provenance

# With the cache, the second of two runs would only repeat the first.
SMALL = ["splitter.folds=2", "metric=minimal", "cache=false"]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
@pytest.mark.slow
def test_hydras_launchers_give_the_local_results(command, process, study, monkeypatch, launcher):
    monkeypatch.setenv("DATA", "people.csv")
    write_people(study)
    sweep = ["-m", "dataset=file", "dataset.path=${oc.env:DATA}", "classifier=knn,tree", *SMALL]
    ok(command(*sweep, "workers=1", "tracking=none"))
    local = outcomes(latest_jobs(study))
    tracked = launcher == "joblib"  # one is enough, as the same code sends for all
    result = process(*sweep, f"hydra/launcher={launcher}", f"tracking={'mlflow' if tracked else 'none'}")
    ok(result)
    assert result.stderr == ""
    assert outcomes(latest_jobs(study)) == local
    if tracked:
        assert_mirrored(client_of(study), latest_jobs(study))
    assert not files_with("people.csv", study / "outputs")


@pytest.mark.slow
def test_a_dask_cluster_gives_the_local_results_whatever_befalls_it(
    command, study, tmp_path_factory, monkeypatch
):
    write_people(study)
    sweep = [*gated_sweep(study, "1,3,5,7"), "dataset=file", "dataset.path=people.csv", *SMALL]
    port, away = free_port(), tmp_path_factory.mktemp("workers")
    address = f"tcp://127.0.0.1:{port}"
    on_dask = ["hydra/launcher=dask", f"hydra.launcher.address={address}"]
    assert "needs its scheduler" in refusal(command(*sweep, on_dask[0], "tracking=none"))
    (away / "gated.py").write_bytes((study / "gated.py").read_bytes())
    (away / "gate").touch()
    write_unruly(away)
    search_path = os.pathsep.join([str(away), *filter(None, [os.environ.get("PYTHONPATH")])])
    options = {"cwd": away, "env": os.environ | {"PYTHONPATH": search_path}, "output": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        dask = [sys.executable, "-m", "dask"]
        scheduler = stack.enter_context(started(*dask, "scheduler", "--port", port, *local, **options))
        until(lambda: is_listening(port))
        running = stack.enter_context(started(*PREXP, *sweep, *on_dask))
        assert "has no worker" in running.stderr.readline()
        for _ in range(2):
            worker = ["worker", address, "--no-nanny", "--nthreads", 1, *local]
            stack.enter_context(started(*dask, *worker, **options))
        until(lambda: len(waiting_at_gate(away)) == 2 or running.poll() is not None)
        fitting = psutil.Process(waiting_at_gate(away)[0])
        kill([fitting.parent()])
        until(lambda: has_ended(fitting))
        (away / "gate").unlink()
        result, jobs = finish(running), latest_jobs(study)

        # The one worker that is left has no nanny to start it again.
        unruly = ["-m", *write_unruly(study, "os_exit", "sys_exit", "behave"), *on_dask]
        refusal(command(*unruly), 1)
        first, second, third = (job.record.error for job in latest_jobs(study))
        assert "exited with status 0" in first and "sys.exit(0)" in second and third is None

        with monkeypatch.context() as patch:
            older = provenance.versions() | {"numpy": "1.0"}
            patch.setattr(provenance, "versions", lambda: older)
            assert "and this machine 1.0" in refusal(command(*unruly))

        for mark in away.glob("waiting-*"):
            mark.unlink()
        (away / "gate").touch()
        running = stack.enter_context(started(*PREXP, *sweep, *on_dask, "tracking=none"))
        until(lambda: waiting_at_gate(away) or running.poll() is not None)
        kill(family(scheduler))
        assert "The Dask scheduler has gone" in refusal(finish(running), 1)
    ok(result)
    assert result.stderr == ""
    assert not (away / "outputs").exists()
    assert_mirrored(client_of(study), jobs)
    (study / "gate").unlink()
    ok(command(*sweep, "workers=1", "tracking=none"))
    assert outcomes(jobs) == outcomes(latest_jobs(study))


@pytest.mark.slow
def test_a_dask_scheduler_that_is_not_there(process):
    address = f"hydra.launcher.address=tcp://127.0.0.1:{free_port()}"
    assert "No Dask scheduler answers" in refusal(process("hydra/launcher=dask", address, "tracking=none"))
