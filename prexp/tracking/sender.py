"""The one writer to a store. It runs in a process of its own, so that it works while jobs are computed.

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
from functools import cache, partial
from pathlib import Path
from queue import SimpleQueue
from typing import TextIO

from filelock import FileLock

from prexp.core import secrets
from prexp.core.errors import PrexpError, reason
from prexp.core.record import JobRecord, SweepRecord
from prexp.store.damage import DamageError, is_cut_short
from prexp.store.outputs import RECORD, Outputs, jobs_in, read_record
from prexp.tracking import internals, pages
from prexp.tracking.address import DEFAULT_STORE, Address, quieten_mlflow
from prexp.tracking.database import check_writable, is_ready_for_sql, open_store
from prexp.tracking.experiments import experiment_name
from prexp.tracking.outbox import Outbox
from prexp.tracking.runs import content_of
from prexp.tracking.writers import Writer, writer_to

_RETRY_AFTER = 5  # seconds
_LAST_SECONDS = 1
_stopping = threading.Event()


class Sender:
    """Empties one outbox into one store."""

    def __init__(self, address: Address, outbox: Outbox, warn: Callable[[str], object] | None = None) -> None:
        self.address = address
        self.outbox = outbox
        self.writer: Writer | None = None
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
            writer = self.writer = self.writer or writer_to(self.address)
            for record_id in self.outbox.waiting():
                if record_id not in self.held_back and not _stopping.is_set():
                    with self.lock():
                        self._send_waiting(writer, record_id)
            self.store_problem = None
        except Exception as error:
            problem = _in_brief(error)
            if self._warn and not self.store_problem:
                self._warn(
                    f"MLflow at {self.address} is not available: {problem}. The results are kept on disk."
                )
            self.writer = None
            self.store_problem = problem
            self._failed_at = time.monotonic()

    def lock(self) -> FileLock:
        """Held while a record is sent, since several processes may share the outbox."""
        return FileLock(self.outbox.folder / "lock")

    def send(self, writer: Writer, record: JobRecord | SweepRecord, folder: Path, retry: bool) -> str:
        """Under the lock. Gives the run's id."""
        experiment = self._experiment(writer, record, folder)
        run_id = writer.write(experiment, content_of(record, folder, bool(self.address.database)), retry)
        if self.address.is_server:  # for any other store, `prexp ui` does this
            if isinstance(record, SweepRecord):
                self._note_page(writer, record, folder)
            elif not record.varied:
                self.outbox.note_page(record.sweep, internals.run_page(experiment, run_id))
        self.outbox.mark_sent(record.id, run_id)
        return run_id

    def _note_page(self, writer: Writer, sweep: SweepRecord, folder: Path) -> None:
        jobs = jobs_in(folder)
        run_ids = {job.record.id: run_id for job in jobs if (run_id := self.outbox.run_id(job.record.id))}
        if sent := [job for job in jobs if job.record.id in run_ids]:
            experiments = {self._experiment(writer, job.record, job.folder) for job in sent}
            page = pages.jobs_page(writer, sorted(experiments), [job.record for job in sent], run_ids, sweep)
            self.outbox.note_page(sweep.sweep, page)

    def _experiment(self, writer: Writer, record: JobRecord | SweepRecord, folder: Path) -> str:
        if record.experiment not in self.experiments:
            name = experiment_name(record, folder)
            self.experiments[record.experiment] = writer.experiment_id(name)
        return self.experiments[record.experiment]

    def _send_waiting(self, writer: Writer, record_id: str) -> None:
        if not (folder := self.outbox.folder_of(record_id)):
            return
        record = read_record(folder)
        if record is None or is_cut_short(record, folder):
            self.held_back[record_id] = str(DamageError.of([folder if record else folder / RECORD]))
            return
        check_writable(self.address)
        try:
            self._experiment(writer, record, folder)  # first, so that a refusal leaves nothing half sent
            self.send(writer, record, folder, retry=self.outbox.begin(record_id))
        except Exception as error:
            # If the store itself is well, one record that it refuses must not hold up the others.
            if not isinstance(error, PrexpError):
                check_writable(self.address)
                open_store(self.address).search_experiments(max_results=1)
            self.held_back[record_id] = _in_brief(error)
            self.experiments.pop(record.experiment, None)


def _in_brief(error: Exception) -> str:
    return secrets.redacted(reason(error))[:300]


@cache
def _load_mlflow() -> None:
    """As mlflow-skinny has it: without the data libraries, which take a third of the time and go unused."""
    quieten_mlflow()
    hidden = {"numpy", "pandas", "pyarrow", "scipy"} - set(sys.modules)
    for name in hidden:
        sys.modules[name] = None  # type: ignore[assignment]
    internals.load_sql_store()
    for name in hidden:
        del sys.modules[name]
    internals.keep_own_timeout()
    gc.freeze()


def _needs_mlflow(address: Address) -> bool:
    try:
        return not is_ready_for_sql(address)
    except Exception:  # the sender meets it again, and reports it
        return True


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
    gc.set_threshold(200_000, 20, 20)
    # Before the store is named, a guess: in a study that has its own, MLflow is seldom needed.
    if "MLFLOW_TRACKING_URI" in os.environ or not (Outputs.here().root / DEFAULT_STORE).exists():
        _load_mlflow()
    sender = None
    while (line := requests.get()) and not _stopping.is_set():
        if line.startswith("{"):
            sender = _sender_for(line, errors)
            if _needs_mlflow(sender.address):
                _load_mlflow()
        if sender:
            sender.drain(insist=line == "flush\n")
        if line == "flush\n" and sender:
            print(json.dumps({"problem": sender.problem, "experiments": sender.experiments}), file=replies)
            sender = None
    os._exit(0)
