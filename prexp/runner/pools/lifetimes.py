"""Starts, keeps and ends this process's workers. It imports nothing heavy, so that they can start early.

The command forks its workers on Linux, since a fork needs neither imports nor a copy of the data. Anywhere
else a worker is a new interpreter, which is kept for the next call: in a user's program, a fork could
inherit a lock that another thread holds, or a device that a library has opened.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from io import FileIO
from queue import SimpleQueue
from typing import cast

from prexp.runner import pools
from prexp.runner.containment import ONE_THREAD
from prexp.runner.pools import guardian, serving
from prexp.runner.pools.parcels import Parcel, packed, receive, send

# Not multiprocessing's way, which would run the user's script again in each worker.
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv.pop()); "
    "from prexp.runner.pools.serving import main; main()"
)


class _Fork:
    """A forked child, with as much of Popen's interface as a worker needs."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._status: int | None = None

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        return self._reap(0)

    def _reap(self, options: int) -> int | None:
        if self._status is None:
            try:
                pid, status = os.waitpid(self.pid, options)
            except ChildProcessError:  # SIGCHLD is ignored, so the system has kept no status
                pid, status = self.pid, 0
            if pid:
                self._status = os.waitstatus_to_exitcode(status)
        return self._status


class Worker:
    """The caller's end of a worker process. A thread does the talking, so that the caller never blocks."""

    def __init__(self, process: "subprocess.Popen[bytes] | _Fork", requests: FileIO, replies: FileIO) -> None:
        self._process, self._requests, self._replies = process, requests, replies
        self._queue: SimpleQueue[tuple[Parcel, Future[Parcel]] | None] = SimpleQueue()
        self._talker = threading.Thread(target=self._talk, name="prexp worker", daemon=True)
        self._talker.start()
        _family.add(self)

    @property
    def pid(self) -> int:
        """The process's id."""
        return self._process.pid

    @property
    def has_ended(self) -> bool:
        """Whether the process has exited."""
        return self._process.poll() is not None

    def ask(self, method: str, *arguments: object) -> Future[Parcel]:
        """Has the worker call a method of `serving.Server`, after those that it was asked before."""
        reply: Future[Parcel] = Future()
        self._queue.put((packed((method, *arguments)), reply))
        return reply

    def end(self) -> int | None:
        """Kills it and all that it has started. Gives its exit status, which is negative for a signal."""
        if self in _family.alive:
            guardian.kill_family(self.pid)
            _family.remove(self)
            self._queue.put(None)
        return self._process.wait()

    def disown(self) -> None:
        """In a fork of the caller."""
        self._close_pipes()
        self._process.poll()  # or Popen would warn that it still runs

    def _talk(self) -> None:
        while self._relay_one():
            pass
        self._close_pipes()

    def _relay_one(self) -> bool:
        """A function of its own, so that no parcel is held while the worker is idle."""
        if (item := self._queue.get()) is None:
            return False
        request, reply = item
        try:
            send(self._requests, request)
            reply.set_result(receive(self._replies))
        except Exception as error:
            reply.set_exception(error)
        return True

    def _close_pipes(self) -> None:
        self._requests.close()
        self._replies.close()


class _Family:
    """This process's workers, and the guardian that ends them if this process cannot."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.alive: list[Worker] = []  # the oldest first, whose caches are the warmest
        self.kept: set[Worker] = set()
        self._guardian: subprocess.Popen[bytes] | None = None

    def add(self, worker: Worker) -> None:
        with self.lock:
            self.alive.append(worker)
            if self._guardian and self._guardian.poll() is None:
                self._tell(f"+{worker.pid}")
                return
            self._dismiss_guardian()
            self._guardian = subprocess.Popen(
                [sys.executable, "-P", guardian.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            for one in self.alive:
                self._tell(f"+{one.pid}")

    def remove(self, worker: Worker) -> None:
        with self.lock:
            self.alive = [one for one in self.alive if one is not worker]
            self.kept.discard(worker)
            self._tell(f"-{worker.pid}")

    def end(self) -> None:
        with self.lock:
            for worker in self.alive:
                worker.end()
            self._dismiss_guardian()

    def disown(self) -> None:
        """In a fork, which must neither use its parent's workers nor hold their pipes open."""
        for worker in self.alive:
            worker.disown()
        if self._guardian and self._guardian.stdin:
            self._guardian.stdin.close()
            self._guardian.poll()
        self.lock = threading.RLock()
        self.alive, self.kept = [], set()
        self._guardian = None

    def _tell(self, line: str) -> None:
        if self._guardian and self._guardian.stdin:
            with suppress(OSError):  # it was killed, and the next worker brings another
                self._guardian.stdin.write(f"{line}\n".encode())

    def _dismiss_guardian(self) -> None:
        if self._guardian:
            self._guardian.kill()
            self._guardian.communicate()
            self._guardian = None


_family = _Family()
atexit.register(_family.end)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_family.disown)


def may_fork() -> bool:
    """Whether workers are forked. PREXP_NO_FORK=1 makes Linux do as macOS and Windows do."""
    return (
        pools.in_the_command
        and sys.platform == "linux"
        and threading.current_thread() is threading.main_thread()
        and os.environ.get("PREXP_NO_FORK", "0") in ("", "0")
    )


def forked(subject: object) -> Worker:
    """A worker that has the subject already."""
    its_requests, requests = _pipe()
    replies, its_replies = _pipe()

    def fork() -> int:
        if pid := os.fork():
            return pid
        try:
            pools.in_the_command = False
            os.setsid()
            requests.close()
            replies.close()
            serving.leave_standard_streams()
            serving.serve(its_requests, its_replies, subject)
        finally:
            os._exit(1)

    # From a new thread: GNU OpenMP hangs in the fork of one that has used it, as a loader may have.
    with its_requests, its_replies, ThreadPoolExecutor(1) as new_thread:
        pid = new_thread.submit(fork).result()
    return Worker(_Fork(pid), requests, replies)


def _pipe() -> tuple[FileIO, FileIO]:
    reading, writing = os.pipe()
    return FileIO(reading, "r"), FileIO(writing, "w")


def spawned() -> Worker:
    """A new interpreter, which takes about two seconds to import the libraries."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _START, json.dumps([str(entry) for entry in sys.path])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        env=os.environ | ONE_THREAD,
        start_new_session=True,
    )
    return Worker(process, cast(FileIO, process.stdin), cast(FileIO, process.stdout))


def kept() -> Worker | None:
    """Takes a worker that an earlier call has left, if there is one."""
    with _family.lock:
        for worker in _family.alive:
            if worker not in _family.kept:
                continue
            _family.kept.remove(worker)
            if not worker.has_ended:
                return worker
            worker.end()
    return None


def keep(worker: Worker) -> None:
    """Leaves a spawned worker for the next call."""
    worker.ask("release")
    with _family.lock:
        _family.kept.add(worker)


def start_early() -> None:
    """Lets the first worker do its imports while this process does its own."""
    with _family.lock:
        if not may_fork() and not _family.alive:
            _family.kept.add(spawned())


def end_all() -> None:
    """For a process that is about to exit without running its exit handlers."""
    _family.end()
