"""A small process that ends the workers when their caller has gone, in whatever way it went.

A worker cannot see to that itself, since it may be in C code that never lets Python run. This file is run as
a script, and reads lines from the caller: +PID for a new worker, and -PID for one that has ended.
"""

import os
import signal
import sys
from contextlib import suppress


def kill_family(pid: int) -> None:
    """Kills a worker and all that it has started."""
    import psutil

    family = []
    with suppress(psutil.Error):
        worker = psutil.Process(pid)
        family = [worker, *worker.children(recursive=True)]
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    if hasattr(os, "killpg"):
        # The children of a worker that has died are no longer its own, but are still in its group.
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def _watch() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    workers = set()
    for line in sys.stdin:
        if line.startswith("+"):
            workers.add(int(line[1:]))
        else:
            workers.discard(int(line[1:]))
    for pid in workers:
        kill_family(pid)


if __name__ == "__main__":
    _watch()
