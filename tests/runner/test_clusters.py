import os
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
from joblib import cpu_count
from operations_support import (
    PREXP,
    assert_mirrored,
    client_of,
    family,
    files_with,
    finish,
    free_port,
    gated_sweep,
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

SMALL = ["splitter.folds=2", "metric=minimal"]
NOTEBOOK = """
import os, prexp
from pathlib import Path
from sklearn.neighbors import KNeighborsClassifier

class Mine(KNeighborsClassifier):
    def fit(self, X, y):
        Path(f"fitted-{os.getpid()}").touch()
        return super().fit(X, y)

sweep = ["dataset=digits", "splitter.folds=2", "metric=minimal", "tracking=none"]
sweep += ["classifier._target_=__main__.Mine", "+classifier.n_neighbors=1,3"]
apart = prexp.sweep([*sweep, "workers=2"])
assert list(Path().glob("fitted-*")) and not Path(f"fitted-{os.getpid()}").exists()
assert list(apart.accuracy) == list(prexp.sweep([*sweep, "workers=1"]).accuracy)
"""


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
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


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(command, study, tmp_path_factory):
    write_people(study)
    sweep = [*gated_sweep(study, "1,3,5,7"), "dataset=file", "dataset.path=people.csv", *SMALL]
    port, away = free_port(), tmp_path_factory.mktemp("workers")
    address = f"tcp://127.0.0.1:{port}"
    on_dask = ["hydra/launcher=dask", f"hydra.launcher.address={address}"]
    assert "needs its scheduler" in refusal(command(*sweep, on_dask[0], "tracking=none"))
    (away / "gated.py").write_bytes((study / "gated.py").read_bytes())
    (away / "gate").touch()
    search_path = os.pathsep.join([str(away), *filter(None, [os.environ.get("PYTHONPATH")])])
    options = {"cwd": away, "env": os.environ | {"PYTHONPATH": search_path}, "output": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        dask = [sys.executable, "-m", "dask"]
        scheduler = stack.enter_context(started(*dask, "scheduler", "--port", port, *local, **options))
        for _ in range(2):
            worker = ["worker", address, "--no-nanny", "--nthreads", 1, *local]
            stack.enter_context(started(*dask, *worker, **options))
        running = stack.enter_context(started(*PREXP, *sweep, *on_dask))
        until(lambda: len(waiting_at_gate(away)) == 2 or running.poll() is not None)
        kill([psutil.Process(number) for number in waiting_at_gate(away)[:1]])
        (away / "gate").unlink()
        result, jobs = finish(running), latest_jobs(study)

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


def test_a_dask_scheduler_that_is_not_there(process):
    address = f"hydra.launcher.address=tcp://127.0.0.1:{free_port()}"
    assert "No Dask scheduler answers" in refusal(process("hydra/launcher=dask", address, "tracking=none"))


@pytest.mark.skipif(cpu_count() < 2, reason="workers need two cores")
def test_the_python_api_sends_a_class_of_the_main_module_to_its_workers(study):
    result = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True, timeout=240)
    ok(result)
    assert result.stderr == ""
