"""Times a whole process, and watches the memory of all its descendants."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil

from prexp.tracking.address import Address
from prexp.tracking.database import open_store

PEERS = Path(__file__).resolve().parent / "peers"
PREXP = (sys.executable, "-m", "prexp")
# A command this quick is run three times, and the median is taken.
_QUICK_SECONDS = 7
# A command is stopped after this long, and then has no answers.
PATIENCE = 600


@dataclass
class Timing:
    seconds: float
    megabytes: float
    answers: list  # each job's RMSE, or its mean cost, which under 0-1 costs is its error rate


def empty_store(folder):
    with chdir(folder):  # where the default experiment, which the peer uses, will keep its artifacts
        open_store(Address.of(f"sqlite:///{folder}/outputs/mlflow.db", folder / "outputs"))
    return folder / "outputs"


@contextmanager
def new_study(store):
    """A folder that holds only an empty store, and so no cache."""
    with tempfile.TemporaryDirectory() as name:
        shutil.copytree(store, Path(name, "outputs"))
        yield Path(name)


def timed(command, store, status=0, repeat=True, patience=PATIENCE):
    def once():
        with new_study(store) as folder:
            return timed_in(folder, command, status, patience)

    runs = [once()]
    if repeat and runs[0].seconds < _QUICK_SECONDS:
        runs += [once(), once()]
    return Timing(
        statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[0].answers
    )


def timed_in(folder, command, status=0, patience=PATIENCE):
    peak, ended = [0], threading.Event()
    environment = {key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"}
    words = [str(word).replace("STORE", f"sqlite:///{folder}/outputs/mlflow.db") for word in command]
    started = time.perf_counter()
    process = psutil.Popen(
        words, cwd=folder, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )

    def watch():
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak.append(sum(one.memory_info().rss for one in family))
                if time.perf_counter() - started > patience:
                    for one in reversed(family):
                        one.kill()

    threading.Thread(target=watch, daemon=True).start()
    output = process.communicate()[0]
    seconds = time.perf_counter() - started
    ended.set()
    if seconds > patience:
        return Timing(patience, max(peak) / 2**20, [])
    if process.returncode != status:
        raise RuntimeError(f"{' '.join(words)} ended with {process.returncode}:\n{output[-2000:]}")
    printed = sorted((int(job), float(value)) for job, value in re.findall(r"answer (\d+) (\S+)", output))
    return Timing(seconds, max(peak) / 2**20, _stored(folder) or [value for _, value in printed])


def _stored(folder):
    tables = map(pd.read_csv, folder.glob("outputs/*/results.csv"))
    return [value for table in tables for value in table["rmse" if "rmse" in table else "expected_cost"]]
