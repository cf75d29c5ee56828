"""What every pool does."""

import threading
import uuid
from collections.abc import Collection
from concurrent import futures
from typing import Any

from prexp.runner.plan import Plan

PLANS: dict[str, Plan] = {}
_one_at_a_time = threading.Lock()


class WorkerLost(Exception):
    pass


def call(token: str, method: str, *arguments: Any) -> Any:
    # A Dask worker may have several threads, and neither the memo nor the figures can be shared by them.
    with _one_at_a_time:
        return getattr(PLANS[token], method)(*arguments)


class Pool:
    """As it stands, it does each task at once, in this process."""

    slots = 1

    def __init__(self, plan: Plan, cores: int) -> None:
        self.plan, self.cores, self.token = plan, cores, uuid.uuid4().hex

    def submit(self, method: str, *arguments: Any, threads: int = 1) -> Any:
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
