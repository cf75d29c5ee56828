"""Workers on this machine."""

import math
import signal
import time
from collections.abc import Callable, Collection
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass
from pickle import PickleBuffer
from typing import Any

from prexp.core.errors import PrexpError, UsageError, reason
from prexp.runner.pools import lifetimes
from prexp.runner.pools.lifetimes import Worker
from prexp.runner.pools.parcels import Parcel, packed_with_code, unpacked
from prexp.runner.pools.pool import WorkerLost
from prexp.runner.pools.serving import Surroundings

_MOMENT = 0.1  # seconds between looks at the clock, and at workers that may have died
_WORTH_AN_INTERPRETER = 0.5  # seconds of work, before which a second one would only slow the first


@dataclass(eq=False)
class Request:
    """What a worker has been asked, and has `timeout` seconds from `asked` to answer."""

    worker: Worker
    reply: futures.Future[Parcel]
    asked: float
    timeout: float | None = None

    @property
    def is_overdue(self) -> bool:
        """Whether its time is up."""
        return self.timeout is not None and time.monotonic() > self.asked + self.timeout

    @property
    def has_ended(self) -> bool:
        """With or without an answer."""
        return self.reply.done() or self.worker.has_ended or self.is_overdue

    def result(self) -> Any:
        """If there is no answer, the worker is ended."""
        if self.reply.done() and not self.reply.exception():
            result, error = unpacked(self.reply.result())
            if error:
                raise error
            return result
        timed_out = self.is_overdue and not self.reply.done() and not self.worker.has_ended
        status = self.worker.end()
        if timed_out:
            raise WorkerLost(f"It was stopped after timeout={self.timeout:g} seconds.")
        raise _death(status or 0)


def _death(status: int) -> WorkerLost:
    if status >= 0:
        return WorkerLost(f"Its worker process exited with status {status}.")
    name = f"signal {-status}"
    with suppress(ValueError):
        name = f"{signal.Signals(-status).name} ({signal.strsignal(-status)})"
    if -status == signal.SIGKILL:
        cure = "Try workers=1, or less data."
        return WorkerLost(f"Its worker process died of SIGKILL, as when memory runs out. {cure}", True)
    return WorkerLost(f"Its worker process died of {name}.", from_outside=-status == signal.SIGTERM)


def parcel_of(subject: object) -> Parcel:
    """The subject, as a worker that is not forked gets it."""
    try:
        return packed_with_code(subject)
    except Exception as error:
        raise UsageError(
            f"An object of yours cannot be sent to a worker process ({reason(error)}). "
            "Have it open its files, locks and connections in fit, not when it is made."
        ) from error


class Processes:
    """A `Pool` of up to `cores` processes, each started when there is work for it."""

    def __init__(self, cores: int, *, subject: object = None, parcel: Parcel | None = None) -> None:
        """Workers are forked and so have the `subject`, unless there is a `parcel` to give them."""
        self.slots = self.most_threads = cores
        self._subject, self._parcel = subject, parcel
        self._idle: list[Worker] = []
        self._adopting: list[Request] = []
        self._busy: list[Request] = []
        self._first_call = math.inf
        self._false_starts = 0

    def has_room(self, waiting: int) -> bool:
        """See `Pool`, as for the other methods."""
        if not self._idle:
            for _ in range(min(waiting, self.slots - len(self._busy)) - len(self._adopting)):
                self._add_worker()
        return bool(self._idle)

    def _add_worker(self) -> None:
        if self._parcel is None:
            self._idle.append(lifetimes.forked(self._subject))
            return
        worker = lifetimes.kept()
        is_first = not self._busy and not self._adopting
        if not worker and (is_first or time.monotonic() > self._first_call + _WORTH_AN_INTERPRETER):
            worker = lifetimes.spawned()
        if worker:
            reply = worker.ask("adopt", Surroundings(), [PickleBuffer(part) for part in self._parcel])
            self._adopting.append(Request(worker, reply, time.monotonic()))

    def _welcome(self, request: Request) -> None:
        try:
            request.result()
        except WorkerLost as lost:
            request.worker.end()
            self._false_starts += 1
            if self._false_starts > self.slots:
                raise PrexpError(f"No worker process can load the jobs. {lost.reason}") from None
        else:
            self._idle.append(request.worker)
        self._adopting.remove(request)

    def submit(self, method: str, *arguments: object, timeout: float | None = None) -> Request:
        worker, now = self._idle[-1], time.monotonic()
        request = Request(worker, worker.ask("call", method, arguments), now, timeout)
        self._busy.append(request)
        self._idle.pop()
        self._first_call = min(self._first_call, now)
        return request

    def wait(self, running: Collection[Request]) -> list[Request]:
        futures.wait([one.reply for one in (*self._adopting, *running)], _MOMENT, futures.FIRST_COMPLETED)
        for request in [one for one in self._adopting if one.has_ended]:
            self._welcome(request)
        return [one for one in running if one.has_ended]

    def result(self, ticket: Request) -> Any:
        try:
            return ticket.result()
        finally:
            if ticket.worker.has_ended:
                ticket.worker.end()
            else:
                self._idle.append(ticket.worker)
            self._busy.remove(ticket)

    def call(
        self,
        method: str,
        *arguments: object,
        timeout: float | None = None,
        check: Callable[[], None] = lambda: None,
    ) -> Any:
        """Makes one call and waits for its result. `check` is called meanwhile, and may raise to give up."""
        while not self.has_room(1):
            check()
            self.wait([])
        request = self.submit(method, *arguments, timeout=timeout)
        while not self.wait([request]):
            check()
        return self.result(request)

    def close(self) -> None:
        for request in self._busy:
            request.worker.end()
        for worker in [*self._idle, *(one.worker for one in self._adopting)]:
            if self._parcel is None:
                worker.end()
            else:
                lifetimes.keep(worker)
        self._idle, self._adopting, self._busy = [], [], []
