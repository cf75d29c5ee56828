"""Workers on this machine."""

import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import warnings
from concurrent import futures
from pathlib import Path
from typing import Any

from prexp.config.building import targets_in
from prexp.core.errors import PrexpError
from prexp.runner.plan import Plan
from prexp.runner.pools.pool import PLANS, Pool, WorkerLost, call


class Processes(Pool):
    """Forked where that is safe, since a fork needs neither imports nor a copy of the data."""

    def __init__(self, plan: Plan, cores: int, own_process: bool) -> None:
        super().__init__(plan, cores)
        configs = [[record.config, *(one.config for one in record.candidates)] for record in plan.records]
        stock = all(target.startswith(("prexp.", "sklearn.")) for target in targets_in(configs))
        # In a user's program, another thread may hold a lock, and another library a device.
        self._forks = sys.platform == "linux" and (own_process or (stock and threading.active_count() == 1))
        self._own_process = own_process
        self._executor: Any = None
        self._delivery: tempfile.TemporaryDirectory[str] | None = None
        cells = max(job.work.dataset.inputs.numbers.size for job in plan.jobs)
        small = cells < (5_000_000 if stock and not self._forks else 50_000)
        # Small jobs start here, and move to workers once they have taken about as long as starting those.
        self._patience = (0.1 if self._forks else 1.5) * small

    @property
    def slots(self) -> int:  # type: ignore[override]
        return 1 if self._patience > 0 else self.cores

    def submit(self, method: str, *arguments: Any, threads: int = 1) -> Any:
        # OpenMP's threads hang in the fork of a program that has used them.
        if self._patience > 0 or (threads > 1 and not self._own_process):
            started = time.perf_counter()
            future = super().submit(method, *arguments)
            self._patience -= time.perf_counter() - started
            return future
        for _ in range(2):
            try:
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    self._executor = self._executor or self._start()
                    return self._executor.submit(call, self.token, method, *arguments)
            except futures.BrokenExecutor:
                self.close()
        raise PrexpError("Worker processes cannot be started. Try workers=1.")

    def _start(self) -> Any:
        if self._forks:
            context = multiprocessing.get_context("fork")
            return futures.ProcessPoolExecutor(
                self.cores, context, _begin, (self.token, self.plan, os.getpid())
            )
        import cloudpickle
        from loky import ProcessPoolExecutor

        # Through a file, since through a pipe each worker would wait for the imports of the one before it.
        self._delivery = tempfile.TemporaryDirectory()
        with (path := Path(self._delivery.name, "plan")).open("wb") as file:
            cloudpickle.dump(self.plan, file)
        start = (self.token, path, os.getpid())
        return ProcessPoolExecutor(
            self.cores, initializer=_begin, initargs=start, env={"OPENBLAS_NUM_THREADS": "1"}
        )

    def result(self, future: Any) -> Any:
        try:
            return future.result()
        except (futures.BrokenExecutor, futures.CancelledError) as error:
            raise WorkerLost from error

    def close(self) -> None:
        executor, self._executor = self._executor, None
        if executor and self._forks:
            manager = executor._executor_manager_thread
            for process in list((executor._processes or {}).values()):
                process.kill()
            # Waiting for good could hang on a result that a killed worker had half written.
            executor.shutdown(wait=False, cancel_futures=True)
            if manager and not self._own_process:
                manager.join(1)
        elif executor:
            executor.shutdown(kill_workers=True)
        if self._delivery:
            self._delivery.cleanup()


def _begin(token: str, plan: Plan | Path, parent: int) -> None:
    PLANS[token] = pickle.loads(plan.read_bytes()) if isinstance(plan, Path) else plan
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
