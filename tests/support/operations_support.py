"""What the tests of records, stores and clusters share."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import requests
from mlflow import MlflowClient

from prexp.store.outputs import PREDICTIONS, Outputs, jobs_in
from prexp.tracking.address import sqlite_uri

PREXP = [sys.executable, "-m", "prexp"]
PEOPLE = ["dataset=file", "dataset.path=people.csv"]
QUICK = ["workers=1", "splitter.folds=2", "metric=minimal"]
UNTRACKED = [*QUICK, "tracking=none"]
# So many that they get a file of their own.
MANY_SCORES = [
    "dataset=gaussians",
    f"dataset.means={[[3 * code] for code in range(25)]}",
    "dataset.rows=22000",
]
GATED = """
import os, time
from pathlib import Path
from sklearn.neighbors import KNeighborsClassifier

class Gated(KNeighborsClassifier):
    '''With 5 neighbours, it says where it is and waits while the file `gate` is there. With 13 it dies.'''

    def fit(self, X, y):
        gate = Path(__file__).with_name("gate")
        if self.n_neighbors == 13:
            os._exit(9)
        if self.n_neighbors == 5 and gate.exists():
            gate.with_name(f"waiting-{os.getpid()}").touch()
            while gate.exists():
                time.sleep(0.01)
        return super().fit(X, y)
"""


def people(rows=60):
    """Integers, floats, categories and gaps, with labels that MLflow takes in no key."""
    random = np.random.default_rng(0)
    rich = np.arange(rows) % 2
    frame = pd.DataFrame(
        {
            "age": random.integers(20, 50, rows) + 10 * rich,
            "hours": random.normal(40 + 5 * rich, 4).round(1),
            "job": random.choice(["clerk", "cook", "nurse"], rows),
            "income": np.array(["<=50K", "../x"])[rich],
        }
    )
    frame.loc[3, "hours"], frame.loc[5, "job"] = None, None
    return frame


def write_people(folder):
    people().to_csv(folder / "people.csv", index=False)


def gated_sweep(folder, neighbours):
    (folder / "gated.py").write_text(GATED)
    (folder / "gate").touch()
    return ["-m", "classifier._target_=gated.Gated", f"+classifier.n_neighbors={neighbours}"]


def waiting_at_gate(folder):
    return [int(path.name.removeprefix("waiting-")) for path in folder.glob("waiting-*")]


def ok(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def refusal(result, status=2):
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result.stderr


def latest_jobs(folder):
    return jobs_in(Outputs(folder / "outputs").sweeps()[0][1])


def outcomes(jobs):
    """All that two runs of one sweep must agree in."""
    return [(job.record.name, job.record.metrics, (job.folder / PREDICTIONS).read_bytes()) for job in jobs]


def client_of(folder):
    return MlflowClient(sqlite_uri(folder / "outputs" / "mlflow.db"))


def runs_in(client, kind=None):
    experiments = [one.experiment_id for one in client.search_experiments()]
    return client.search_runs(experiments, f"tags.`prexp.kind` = '{kind}'" if kind else "")


def assert_mirrored(client, jobs):
    """Each job has one whole run, and there is no other."""
    runs = runs_in(client, "job")
    assert sorted(run.data.tags["prexp.id"] for run in runs) == sorted({job.record.id for job in jobs})
    assert all(run.info.status != "RUNNING" for run in runs_in(client))
    metrics = {job.record.id: job.record.metrics for job in jobs}
    for run in runs:
        assert run.data.metrics["accuracy"] == metrics[run.data.tags["prexp.id"]]["accuracy"]
        assert PREDICTIONS in [file.path for file in client.list_artifacts(run.info.run_id)]


def files_with(text, *folders):
    paths = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    return [path for path in paths if text.encode() in path.read_bytes()]


def until(condition):
    deadline = time.monotonic() + 240  # only so that a fault cannot hang the suite
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_page(server, url):
    def answers():
        assert server.poll() is None, "the server has ended"
        with suppress(requests.ConnectionError):
            return requests.get(url, timeout=60).ok

    until(answers)


def family(process):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        return [parent, *parent.children(recursive=True)]
    return []


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    until(lambda: all(map(has_ended, processes)))


@contextmanager
def started(*arguments, output=subprocess.PIPE, **options):
    """A process that is ended afterwards, with all that it has started."""
    whole = list(map(str, arguments))
    with subprocess.Popen(
        whole, stdout=output, stderr=output, text=True, start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill(family(process))
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def finish(process):
    """Also waits for every process that shares its output, such as the one that writes to MLflow."""
    output = process.communicate(timeout=240)
    return subprocess.CompletedProcess(process.args, process.returncode, *output)
