"""The one writer to a store. It runs in a process of its own, so that MLflow loads while jobs are computed.

Its first line of input names the store. Each later one asks it to empty the outbox; `flush` also asks for a
reply. When its input ends, however its parent ended, it sends what is left.
"""

import gc
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from prexp.core import secrets
from prexp.core.errors import reason
from prexp.store.outputs import Outputs, read_record
from prexp.tracking.address import Address, quieten_mlflow
from prexp.tracking.database import experiment_id, open_store
from prexp.tracking.outbox import Outbox

_RETRY_AFTER = 5  # seconds


class Sender:
    def __init__(self, address: Address, outbox: Outbox, warn: Callable[[str], Any] = lambda _: None) -> None:
        self.address, self.outbox, self._warn = address, outbox, warn
        self.client: Any = None
        self.experiments: dict[str, str] = {}
        self.problem: str | None = None
        self._failed_at = -float("inf")
        self._refused: set[str] = set()

    def drain(self, insist: bool = False) -> None:
        """Never raises: what cannot be sent waits in the outbox, and `problem` says why."""
        if (
            self.problem
            and self.client is None
            and not (insist and time.monotonic() - self._failed_at > _RETRY_AFTER)
        ):
            return
        try:
            self.client = self.client or open_store(self.address)
            self.problem = self.problem if self._refused else None
            for record_id in self.outbox.waiting():
                if record_id not in self._refused:
                    self._send(record_id)
        except Exception as error:
            problem = secrets.redacted(reason(error))[:300]
            if not self.problem:
                self._warn(
                    f"MLflow at {self.address} is not available: {problem}. The results are kept on disk."
                )
            self.client, self.problem, self._failed_at = None, problem, time.monotonic()

    def experiment(self, name: str) -> str:
        if name not in self.experiments:
            self.experiments[name] = experiment_id(self.client, self.address, name)
        return self.experiments[name]

    def _send(self, record_id: str) -> None:
        from prexp.tracking.runs import send

        with FileLock(self.outbox.folder / "lock"):
            if not (taken := self.outbox.take(record_id)) or not (record := read_record(taken[0])):
                return
            try:
                local = self.address.database is not None
                run_id = send(self.client, self.experiment(record.experiment), record, *taken, local)
            except Exception as error:
                # If the store itself is well, one record that it refuses must not hold up the others.
                open_store(self.address).search_experiments(max_results=1)
                self.problem = secrets.redacted(reason(error))[:300]
                self._refused.add(record_id)
                self.experiments.clear()
            else:
                self.outbox.mark_sent(record_id, run_id)


def _load_mlflow() -> None:
    """As mlflow-skinny has it: without the data libraries, which take a third of the time and go unused."""
    quieten_mlflow()
    gc.set_threshold(200_000, 20, 20)
    hidden: dict[str, Any] = dict.fromkeys({"numpy", "pandas", "pyarrow", "scipy"} - set(sys.modules))
    sys.modules.update(hidden)
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401

    for name in hidden:
        del sys.modules[name]
    gc.freeze()


def main() -> None:
    replies, errors = (os.fdopen(os.dup(stream), "w", buffering=1) for stream in (1, 2))
    for stream in (1, 2):  # the libraries' chatter goes nowhere
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    _load_mlflow()
    sender = None
    for line in sys.stdin:
        if line.startswith("{"):
            given = json.loads(line)
            for secret in given["secrets"].items():
                secrets.remember(*secret)
            outputs = Outputs(Path(given["outputs"]))
            address = Address.of(given["uri"], outputs.root)
            warn = (lambda text: print(text, file=errors)) if given["warns"] else (lambda _: None)
            sender = Sender(address, Outbox(outputs, address.key), warn)
        if sender:
            sender.drain(insist=line == "flush\n")
            if line == "flush\n":
                print(
                    json.dumps({"problem": sender.problem, "experiments": sender.experiments}), file=replies
                )
                sender = None
    if sender:
        sender.drain()
    os._exit(0)
