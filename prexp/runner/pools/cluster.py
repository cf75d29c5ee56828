"""Workers of a Dask cluster. Each hands its fits to a process of its own, so that no learner can end it."""

import logging
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Collection, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import cloudpickle

from prexp.core.errors import PrexpError, UsageError, optional_library, reason
from prexp.runner.pools.pool import WorkerLost
from prexp.runner.pools.processes import Processes
from prexp.store import provenance

if TYPE_CHECKING:
    from distributed import Future

_GONE = "The Dask scheduler has gone. Finished jobs are kept: start it again, and add resume=true."
_MUST_AGREE = ("prexp", "numpy", "scipy", "scikit-learn")
_RECOUNT = 0.5  # seconds for which the count of workers is trusted
_FIRST_REMINDER = 60  # seconds after the first word that there is no worker; each later gap is twice as long


class Cluster:
    """A `Pool`. The subject goes once to each worker, also to one that joins later."""

    most_threads = 1

    def __init__(self, subject: object, address: str) -> None:
        """Waits until the cluster has a worker."""
        self._dask = optional_library("distributed", "dask")
        self._address = address
        self._name = f"prexp-{uuid.uuid4().hex}"
        self._running = 0
        self._slots, self._counted = 0, 0.0
        self._next_reminder, self._reminder_gap = 0.0, _FIRST_REMINDER
        with ExitStack() as stack:
            # It logs a traceback for each connection that it loses.
            for logger in map(logging.getLogger, ("distributed", "distributed.client")):
                stack.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL)
            try:
                self._client = self._dask.Client(address, timeout=5, set_as_default=False)
            except (OSError, ValueError) as error:
                raise UsageError(
                    f"No Dask scheduler answers at {address}. Check hydra.launcher.address."
                ) from error
            stack.callback(self._disconnect)
            while not self.slots:
                time.sleep(_RECOUNT)
            self._deliver(subject)
            self._cleanup = stack.pop_all()

    def _deliver(self, subject: object) -> None:
        token, pickled, versions = self._name, cloudpickle.dumps(subject), provenance.versions()

        class Delivery(self._dask.WorkerPlugin):  # type: ignore[name-defined]
            name = token

            def setup(self, worker: object) -> None:
                _receive(token, pickled, versions)

            def teardown(self, worker: object) -> None:
                _forget(token)

        try:
            self._client.register_plugin(Delivery())
        except Exception as error:
            raise UsageError(f"The Dask workers cannot take the jobs. {reason(error)}") from error

    @property
    def slots(self) -> int:
        """One for each thread of each worker. While there is none, the user is told now and then."""
        now = time.monotonic()
        if now > self._counted + _RECOUNT:
            with self._connection():
                self._slots = sum(self._client.nthreads().values())
            self._counted = now
        if not self._slots and now > self._next_reminder:
            print(
                f"The Dask cluster has no worker, so prexp waits. Start one: dask worker {self._address}",
                file=sys.stderr,
            )
            self._next_reminder = now + self._reminder_gap
            self._reminder_gap *= 2
        return self._slots

    @contextmanager
    def _connection(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self._client.status != "running":
                raise PrexpError(_GONE) from error
            raise

    def has_room(self, waiting: int) -> bool:
        """See `Pool`, as for the other methods."""
        return self._running < self.slots

    def submit(self, method: str, *arguments: object, timeout: float | None = None) -> "Future":
        self._running += 1
        with self._connection(), warnings.catch_warnings(action="ignore"):  # that scores are large
            call = _Call(self._name, method, arguments, timeout)
            return self._client.submit(call.run, pure=False, key=f"prexp-{uuid.uuid4().hex}")

    def wait(self, running: Collection["Future"]) -> list["Future"]:
        if not self.slots or not any(future.done() for future in running):
            time.sleep(0.01)
        if self._client.status != "running":
            raise PrexpError(_GONE)
        return [future for future in running if future.done()]

    def result(self, ticket: "Future") -> Any:
        self._running -= 1
        try:
            with self._connection():
                result, error = ticket.result()
        except (self._dask.KilledWorker, futures.CancelledError) as lost:
            raise WorkerLost("The Dask workers that ran it died.", from_outside=True) from lost
        if error:
            raise error
        return result

    def close(self) -> None:
        self._cleanup.close()

    def _disconnect(self) -> None:
        with suppress(Exception):  # the scheduler may have gone, or never have had the plugin
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._name)
        with suppress(Exception):
            self._client.close(timeout=5)


# The rest runs in the Dask workers.


@dataclass
class _Delivered:
    pickled: bytes
    versions: dict[str, str]
    spare: list[Processes] = field(default_factory=list)  # each of one process, which has the subject


_delivered: dict[str, _Delivered] = {}
_lock = threading.Lock()


def _receive(token: str, pickled: bytes, versions: dict[str, str]) -> None:
    _delivered[token] = _Delivered(pickled, versions)


def _forget(token: str) -> None:
    with _lock:
        if delivered := _delivered.pop(token, None):
            for pool in delivered.spare:
                pool.close()


class _Call:
    """Keeps its arguments from Dask, which would look for tasks and keys in them."""

    def __init__(self, token: str, method: str, arguments: tuple[object, ...], timeout: float | None) -> None:
        self._token, self._method = token, method
        self._arguments, self._timeout = arguments, timeout

    def run(self) -> tuple[object, Exception | None]:
        """An error is returned, so that the client can tell it from one of its connection."""
        delivered = _delivered[self._token]
        with _lock:
            pool = delivered.spare.pop() if delivered.spare else Processes(1, parcel=[delivered.pickled])
        try:
            _check_versions(delivered.versions)
            return pool.call(self._method, *self._arguments, timeout=self._timeout, check=self._check), None
        except Exception as error:
            return None, error
        finally:
            with _lock:
                if self._token in _delivered:
                    delivered.spare.append(pool)
                else:
                    pool.close()

    def _check(self) -> None:
        if self._token not in _delivered:
            raise PrexpError("The sweep has ended.")


def _check_versions(clients: dict[str, str]) -> None:
    own = provenance.versions()
    for name in _MUST_AGREE:
        if own[name] != clients[name]:
            raise UsageError(
                f"A Dask worker has {name} {own[name]}, and this machine {clients[name]}. Install the same."
            )
