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
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, TextIO

from filelock import FileLock

from prexp.core import secrets
from prexp.core.errors import PrexpError, reason
from prexp.core.record import JobRecord, SweepRecord
from prexp.store.damage import DamageError, is_cut_short
from prexp.store.outputs import RECORD, Outputs, jobs_in, read_record
from prexp.tracking import internals, pages
from prexp.tracking.address import DEFAULT_STORE, Address, quieten_mlflow
from prexp.tracking.database import check_writable, open_store
from prexp.tracking.experiments import experiment_name
from prexp.tracking.outbox import Outbox
from prexp.tracking.runs import content_of
from prexp.tracking.writers import Opener, Parcel, Writer, writer_to

if TYPE_CHECKING:
    from mlflow import MlflowClient

Kept = tuple[JobRecord | SweepRecord, Path]  # a record, and its folder
_RETRY_AFTER = 5  # seconds
_LAST_SECONDS = 1
_GATHER_FOR = 0.5  # seconds between sendings while jobs keep ending, since runs cost less together
_stopping = threading.Event()


class Sender:
    """Empties one outbox into one store."""

    def __init__(
        self,
        address: Address,
        outbox: Outbox,
        warn: Callable[[str], object] | None = None,
        opener: Opener = open_store,
    ) -> None:
        self.address = address
        self.outbox = outbox
        self.writer: Writer | None = None
        self._experiments: dict[str, str] = {}  # each id, under the name that records have for it
        self.held_back: dict[str, str] = {}  # records that cannot be sent though the store is well, and why
        self.store_problem: str | None = None
        self._warn = warn
        self._opener = opener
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
            writer = self.writer = self.writer or writer_to(self.address, self._opener)
            waiting = [record_id for record_id in self.outbox.waiting() if record_id not in self.held_back]
            while waiting and not _stopping.is_set():
                some, waiting = waiting[: writer.runs_at_once], waiting[writer.runs_at_once :]
                with self.lock():
                    if readable := [kept for record_id in some if (kept := self._read(record_id))]:
                        self._send_waiting(writer, readable)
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
        """Held while records are sent, since several processes may share the outbox."""
        return FileLock(self.outbox.folder / "lock")

    def send(self, writer: Writer, records: Sequence[Kept], are_waiting: bool) -> list[str]:
        """Under the lock. Gives the runs' ids. A record that is not waiting may have a run already."""
        # First, so that a refusal leaves nothing half sent.
        experiments = [self._experiment(writer, *kept) for kept in records]
        parcels = [
            Parcel(
                experiment,
                content_of(record, folder, is_local=bool(self.address.database)),
                is_retry=self.outbox.begin(record.id) if are_waiting else True,
            )
            for experiment, (record, folder) in zip(experiments, records, strict=True)
        ]
        run_ids = writer.write(parcels)
        for (record, folder), experiment, run_id in zip(records, experiments, run_ids, strict=True):
            if self.address.is_server:  # for any other store, `prexp ui` does this
                if isinstance(record, SweepRecord):
                    self._note_page(writer, record, folder)
                elif not record.varied:
                    self.outbox.note_page(record.sweep, internals.run_page(experiment, run_id))
            self.outbox.mark_sent(record.id, run_id)
        return run_ids

    def _note_page(self, writer: Writer, sweep: SweepRecord, folder: Path) -> None:
        jobs = jobs_in(folder)
        run_ids = {job.record.id: run_id for job in jobs if (run_id := self.outbox.run_id(job.record.id))}
        if sent := [job for job in jobs if job.record.id in run_ids]:
            experiments = {self._experiment(writer, job.record, job.folder) for job in sent}
            self.outbox.note_page(
                sweep.sweep, pages.jobs_page(writer, sorted(experiments), sent, run_ids, sweep)
            )

    def _experiment(self, writer: Writer, record: JobRecord | SweepRecord, folder: Path) -> str:
        if record.experiment not in self._experiments:
            name = experiment_name(record, folder)
            self._experiments[record.experiment] = writer.experiment_id(name)
        return self._experiments[record.experiment]

    def _read(self, record_id: str) -> Kept | None:
        """A record that is still waiting, and whole."""
        if not (folder := self.outbox.folder_of(record_id)):
            return None
        record = read_record(folder)
        if record is None or is_cut_short(record, folder):
            self.held_back[record_id] = str(DamageError.of([folder if record else folder / RECORD]))
            return None
        return record, folder

    def _send_waiting(self, writer: Writer, records: Sequence[Kept]) -> None:
        check_writable(self.address)
        try:
            self.send(writer, records, are_waiting=True)
        except Exception as error:
            # If the store itself is well, one record that it refuses must not hold up the others.
            if not isinstance(error, PrexpError):
                check_writable(self.address)
                self._opener(self.address).search_experiments(max_results=1)
            for record, folder in records:
                self._experiments.pop(record.experiment, None)
                if len(records) == 1:
                    self.held_back[record.id] = _in_brief(error)
                elif self.outbox.folder_of(record.id):
                    self._send_waiting(writer, [(record, folder)])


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


def _opened(address: Address) -> "MlflowClient":
    _load_mlflow()
    return open_store(address)


def _next_request(requests: SimpleQueue[str], gather_until: float) -> str:
    """Nudges that come before that time count as one, and any other request makes up for them."""
    line = requests.get()
    with suppress(Empty):
        while line == "go\n":
            line = requests.get(timeout=max(0, gather_until - time.monotonic()))
    return line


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
    return Sender(address, Outbox(outputs, address.key), warn, _opened)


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
    sender, gather_until = None, 0.0
    while (line := _next_request(requests, gather_until)) and not _stopping.is_set():
        if line.startswith("{"):
            sender = _sender_for(line, errors)
        gather_until = time.monotonic() + _GATHER_FOR if line == "go\n" else 0.0
        if sender:
            sender.drain(insist=line == "flush\n")
        if line == "flush\n" and sender:
            print(json.dumps({"problem": sender.problem}), file=replies)
            sender = None
    os._exit(0)
