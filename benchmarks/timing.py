"""Times a whole process, and watches the memory of all its descendants."""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil

# A command this quick is run three times, and the median is taken.
_QUICK_SECONDS = 12
# A command is stopped after this long, and then has no answers.
PATIENCE = 600


@dataclass
class Timing:
    seconds: float
    megabytes: float
    answers: list  # the mean cost of each job, which under 0-1 costs is its error rate


def timed(command, store, status=0, repeat=True):
    """Each time in a new folder that holds only an empty store."""
    runs = [_once(command, store, status)]
    if repeat and runs[0].seconds < _QUICK_SECONDS:
        runs += [_once(command, store, status) for _ in range(2)]
    return Timing(
        statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[0].answers
    )


def _once(command, store, status):
    with tempfile.TemporaryDirectory() as name:
        folder, peak, ended = Path(name), [0], threading.Event()
        shutil.copytree(store, folder / "outputs")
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
                    if time.perf_counter() - started > PATIENCE:
                        for one in reversed(family):
                            one.kill()

        threading.Thread(target=watch, daemon=True).start()
        output = process.communicate()[0]
        seconds = time.perf_counter() - started
        ended.set()
        if seconds > PATIENCE:
            return Timing(seconds, max(peak) / 2**20, [])
        if process.returncode != status:
            raise RuntimeError(f"{' '.join(words)} ended with {process.returncode}:\n{output[-2000:]}")
        printed = sorted((int(job), float(value)) for job, value in re.findall(r"answer (\d+) (\S+)", output))
        stored = [
            cost
            for path in folder.glob("outputs/*/results.csv")
            for cost in pd.read_csv(path)["expected_cost"]
        ]
        return Timing(seconds, max(peak) / 2**20, stored or [value for _, value in printed])
