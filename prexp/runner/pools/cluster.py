"""Workers of a Dask cluster."""

import logging
import time
import uuid
import warnings
from collections.abc import Collection, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from typing import Any

from prexp.core.errors import PrexpError, UsageError, optional_library, reason
from prexp.runner.plan import Plan
from prexp.runner.pools.pool import PLANS, Pool, WorkerLost, call
from prexp.store import provenance

_GONE = "The Dask scheduler has gone. Finished jobs are kept: start it again, and add resume=true."


class Cluster(Pool):
    """The plan goes once to each worker, also to one that joins later. Only this process writes anything."""

    def __init__(self, plan: Plan, address: str) -> None:
        super().__init__(plan, 1)
        self._dask = distributed = optional_library("distributed", "dask")
        # It logs a traceback for each connection that it loses.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        token, versions = self.token, provenance.versions()

        class Delivery(distributed.WorkerPlugin):  # type: ignore[name-defined]
            name = f"prexp-{token}"

            def setup(self, worker: Any) -> None:
                _receive(token, plan, versions)

            def teardown(self, worker: Any) -> None:
                _forget(token)

        try:
            self._client = distributed.Client(address, timeout=5, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"No Dask scheduler answers at {address}. Check hydra.launcher.address."
            ) from error
        try:
            self._client.wait_for_workers(1)
            self._client.register_plugin(Delivery())
        except Exception as error:
            self.close()
            raise UsageError(f"The Dask workers cannot take the jobs. {reason(error)}") from error

    @property
    def slots(self) -> int:  # type: ignore[override]
        with self._connection():
            return max(1, self._client.scheduler_info().get("n_workers", 1))

    @contextmanager
    def _connection(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self._client.status != "running":
                raise PrexpError(_GONE) from error
            raise

    def submit(self, method: str, *arguments: Any, threads: int = 1) -> Any:
        with self._connection(), warnings.catch_warnings(action="ignore"):  # that scores are large
            return self._client.submit(
                _Task(self.token, method, arguments), pure=False, key=f"prexp-{uuid.uuid4().hex}"
            )

    def wait(self, running: Collection[Any]) -> Collection[Any]:
        if not any(future.done() for future in running):
            time.sleep(0.01)
        if self._client.status != "running":
            raise PrexpError(_GONE)
        return [future for future in running if future.done()]

    def result(self, future: Any) -> Any:
        try:
            with self._connection():
                return future.result()
        except (self._dask.KilledWorker, futures.CancelledError) as error:
            raise WorkerLost from error

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may have gone
            if self._client.status == "running":
                self._client.unregister_worker_plugin(f"prexp-{self.token}")
            self._client.close(timeout=5)


class _Task:
    """Keeps its arguments from Dask, which would look for tasks and keys in them."""

    def __init__(self, token: str, method: str, arguments: tuple[Any, ...]) -> None:
        self._call = (token, method, *arguments)

    def __call__(self) -> Any:
        return call(*self._call)


def _receive(token: str, plan: Plan, versions: dict[str, str]) -> None:
    own = provenance.versions()
    for name in ("prexp", "numpy", "scipy", "scikit-learn"):
        if own[name] != versions[name]:
            raise UsageError(
                f"A worker has {name} {own[name]}, and this machine {versions[name]}. Install the same."
            )
    PLANS[token] = plan


def _forget(token: str) -> None:
    PLANS.pop(token, None)
