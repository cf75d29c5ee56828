"""The places where a plan's work can be done: this process, its children, or a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Collection
from concurrent import futures
from contextlib import suppress
from typing import Any

from prexp.app.plan import Plan
from prexp.core.errors import PrexpError, UsageError, optional_library, reason
from prexp.tracking import provenance

_plans: dict[str, Plan] = {}
_one_at_a_time = threading.Lock()


class WorkerLost(Exception):
    pass


def _call(token: str, method: str, *arguments: Any) -> Any:
    # A Dask worker may have several threads, and neither the memo nor the figures can be shared by them.
    with _one_at_a_time:
        return getattr(_plans[token], method)(*arguments)


class Pool:
    """As it stands, it does each task at once, in this process."""

    slots = 1

    def __init__(self, plan: Plan, cores: int) -> None:
        self.plan, self.cores, self.token = plan, cores, uuid.uuid4().hex

    def submit(self, method: str, *arguments: Any) -> Any:
        future: futures.Future[Any] = futures.Future()
        future.set_result(getattr(self.plan, method)(*arguments))
        return future

    def wait(self, running: Collection[Any]) -> Collection[Any]:
        """Those that are done, within about a second."""
        return futures.wait(running, 1, futures.FIRST_COMPLETED).done

    def result(self, future: Any) -> Any:
        return future.result()

    def close(self) -> None:
        pass


class Processes(Pool):
    """Forked where that is safe, since a fork needs neither imports nor a copy of the data."""

    def __init__(self, plan: Plan, cores: int, own_process: bool) -> None:
        super().__init__(plan, cores)
        self._forks = own_process and sys.platform == "linux"
        self._executor: Any = None
        small = all(job.work.dataset.inputs.numbers.size < 50_000 for job in plan.jobs)
        # Small jobs start here, and move to workers once they have taken about as long as starting those.
        self._patience = (0.1 if self._forks else 1.5) * small

    @property
    def slots(self) -> int:  # type: ignore[override]
        return 1 if self._patience > 0 else self.cores

    def submit(self, method: str, *arguments: Any) -> Any:
        if self._patience > 0:
            started = time.perf_counter()
            future = super().submit(method, *arguments)
            self._patience -= time.perf_counter() - started
            return future
        for _ in range(2):
            try:
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    self._executor = self._executor or self._start()
                    return self._executor.submit(_call, self.token, method, *arguments)
            except futures.BrokenExecutor:
                self.close()
        raise PrexpError("Worker processes cannot be started. Try workers=1.")

    def _start(self) -> Any:
        start: Any = {"initializer": _begin, "initargs": (self.token, self.plan, os.getpid())}
        if self._forks:
            return futures.ProcessPoolExecutor(self.cores, multiprocessing.get_context("fork"), **start)
        from loky import ProcessPoolExecutor, wrap_non_picklable_objects

        # As cloudpickle does, which can also send a class that a notebook defines.
        start["initargs"] = (
            self.token,
            wrap_non_picklable_objects(self.plan, keep_wrapper=False),
            os.getpid(),
        )
        return ProcessPoolExecutor(self.cores, **start, env={"OPENBLAS_NUM_THREADS": "1"})

    def result(self, future: Any) -> Any:
        try:
            return future.result()
        except (futures.BrokenExecutor, futures.CancelledError) as error:
            raise WorkerLost from error

    def close(self) -> None:
        if executor := self._executor:
            self._executor = None
            if not self._forks:
                executor.shutdown(kill_workers=True)
                return
            for process in list((executor._processes or {}).values()):
                process.kill()
            # Waiting could hang on a result that a killed worker had half written.
            executor.shutdown(wait=False, cancel_futures=True)


def _begin(token: str, plan: Plan, parent: int) -> None:
    _plans[token] = plan
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


class Cluster(Pool):
    """The plan goes once to each worker, also to one that joins later. Only this process writes anything."""

    def __init__(self, plan: Plan, address: str) -> None:
        super().__init__(plan, 1)
        self._dask = distributed = optional_library("distributed", "dask")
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
        return max(1, self._client.scheduler_info().get("n_workers", 1))

    def submit(self, method: str, *arguments: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):  # that scores are large
            return self._client.submit(
                _Task(self.token, method, arguments), pure=False, key=f"prexp-{uuid.uuid4().hex}"
            )

    def wait(self, running: Collection[Any]) -> Collection[Any]:
        if not any(future.done() for future in running):
            time.sleep(0.01)
        if self._client.status != "running":
            raise PrexpError(
                "The Dask scheduler has gone. Finished jobs are kept: start it again, and add resume=true."
            )
        return [future for future in running if future.done()]

    def result(self, future: Any) -> Any:
        try:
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
        return _call(*self._call)


def _receive(token: str, plan: Plan, versions: dict[str, str]) -> None:
    own = provenance.versions()
    for name in ("prexp", "numpy", "scipy", "scikit-learn"):
        if own[name] != versions[name]:
            raise UsageError(
                f"A worker has {name} {own[name]}, and this machine {versions[name]}. Install the same."
            )
    _plans[token] = plan


def _forget(token: str) -> None:
    _plans.pop(token, None)
