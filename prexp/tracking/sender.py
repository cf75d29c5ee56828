"""The one writer to a store. It runs in a process of its own, so that MLflow loads while jobs are computed.

A line of JSON on its input names the store. Each later line asks it to empty the outbox, and `flush` also
asks for a reply. At `stop`, or when its parent has gone, it ends within a second.
"""

import gc
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, TextIO

from filelock import FileLock

from prexp.core import secrets
from prexp.core.errors import PrexpError, reason
from prexp.core.record import JobRecord, SweepRecord
from prexp.store.damage import DamageError, is_cut_short
from prexp.store.outputs import RECORD, Outputs, read_record
from prexp.tracking import internals
from prexp.tracking.address import Address, quieten_mlflow
from prexp.tracking.database import check_writable, open_store
from prexp.tracking.experiments import experiment_id, experiment_name
from prexp.tracking.outbox import Outbox

if TYPE_CHECKING:
    from mlflow import MlflowClient

_RETRY_AFTER = 5  # seconds
_LAST_SECONDS = 1
_stopping = threading.Event()


class Sender:
    """Empties one outbox into one store."""

    def __init__(self, address: Address, outbox: Outbox, warn: Callable[[str], object] | None = None) -> None:
        self.address = address
        self.outbox = outbox
        self.client: MlflowClient | None = None
        self.experiments: dict[str, str] = {}  # each id, under the name that records have for it
        self.held_back: dict[str, str] = {}  # records that cannot be sent though the store is well, and why
        self.store_problem: str | None = None
        self._warn = warn
        self._failed_at = 0.0

    @property
    def problem(self) -> str | None:
        """Why the store cannot be used, or else why the latest record was held back."""
        return self.store_problem or next(reversed(self.held_back.values()), None)

    def drain(self, insist: bool = False) -> None:
        """Never raises: what cannot be sent waits in the outbox. `insist`: try a store that has failed."""
        if self.store_problem and not (insist and time.monotonic() - self._failed_at > _RETRY_AFTER):
            return
        try:
            client = self.client = self.client or open_store(self.address)
            for record_id in self.outbox.waiting():
                if record_id not in self.held_back and not _stopping.is_set():
                    with self.lock():
                        self._send_waiting(client, record_id)
            self.store_problem = None
        except Exception as error:
            problem = _in_brief(error)
            if self._warn and not self.store_problem:
                self._warn(
                    f"MLflow at {self.address} is not available: {problem}. The results are kept on disk."
                )
            self.client = None
            self.store_problem = problem
            self._failed_at = time.monotonic()

    def lock(self) -> FileLock:
        """Held while a record is sent, since several processes may share the outbox."""
        return FileLock(self.outbox.folder / "lock")

    def send(self, client: "MlflowClient", record: JobRecord | SweepRecord, folder: Path, retry: bool) -> str:
        """Under the lock. Gives the run's id."""
        from prexp.tracking import runs

        experiment = self._experiment(client, record, folder)
        is_local = self.address.database is not None
        run_id = runs.send(client, experiment, record, folder, retry, is_local)
        self.outbox.mark_sent(record.id, run_id)
        return run_id

    def _experiment(self, client: "MlflowClient", record: JobRecord | SweepRecord, folder: Path) -> str:
        if record.experiment not in self.experiments:
            name = experiment_name(record, folder)
            self.experiments[record.experiment] = experiment_id(client, self.address, name)
        return self.experiments[record.experiment]

    def _send_waiting(self, client: "MlflowClient", record_id: str) -> None:
        if not (folder := self.outbox.folder_of(record_id)):
            return
        record = read_record(folder)
        if record is None or is_cut_short(record, folder):
            self.held_back[record_id] = str(DamageError.of([folder if record else folder / RECORD]))
            return
        check_writable(self.address)
        try:
            self._experiment(client, record, folder)  # first, so that a refusal leaves nothing half sent
            self.send(client, record, folder, retry=self.outbox.begin(record_id))
        except Exception as error:
            # If the store itself is well, one record that it refuses must not hold up the others.
            if not isinstance(error, PrexpError):
                check_writable(self.address)
                open_store(self.address).search_experiments(max_results=1)
            self.held_back[record_id] = _in_brief(error)
            self.experiments.pop(record.experiment, None)


def _in_brief(error: Exception) -> str:
    return secrets.redacted(reason(error))[:300]


def _load_mlflow() -> None:
    """As mlflow-skinny has it: without the data libraries, which take a third of the time and go unused."""
    quieten_mlflow()
    gc.set_threshold(200_000, 20, 20)
    hidden = {"numpy", "pandas", "pyarrow", "scipy"} - set(sys.modules)
    for name in hidden:
        sys.modules[name] = None  # type: ignore[assignment]
    internals.load_sql_store()
    for name in hidden:
        del sys.modules[name]
    internals.keep_own_timeout()
    gc.freeze()


def _listen(requests: SimpleQueue[str]) -> None:
    """In a thread of its own, so that the end is noticed whatever the sender is waiting for."""
    for line in sys.stdin:
        if line == "stop\n":
            break
        requests.put(line)
    _stopping.set()
    requests.put("stop\n")
    time.sleep(_LAST_SECONDS)
    os._exit(0)


def _sender_for(line: str, errors: TextIO) -> Sender:
    given = json.loads(line)
    os.environ.clear()
    os.environ.update(given["environment"])
    for secret in given["secrets"].items():
        secrets.remember(*secret)
    outputs = Outputs(Path(given["outputs"]))
    address = Address.of(given["uri"], outputs.root)
    warn = partial(print, file=errors) if given["warns"] else None
    return Sender(address, Outbox(outputs, address.key), warn)


def main() -> None:
    """The process that a `Mirror` starts."""
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    errors = os.fdopen(os.dup(2), "w", buffering=1)
    for stream in (1, 2):  # the libraries' chatter goes nowhere
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    requests = SimpleQueue[str]()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    _load_mlflow()
    sender = None
    while (line := requests.get()) and not _stopping.is_set():
        if line.startswith("{"):
            sender = _sender_for(line, errors)
        if sender:
            sender.drain(insist=line == "flush\n")
        if line == "flush\n" and sender:
            print(json.dumps({"problem": sender.problem, "experiments": sender.experiments}), file=replies)
            sender = None
    os._exit(0)
