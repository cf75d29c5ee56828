"""The life of a worker process: it is given a subject, and answers calls of the subject's methods."""

import gc
import importlib
import linecache
import os
import signal
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from io import FileIO
from pathlib import Path
from typing import Any, NoReturn

from prexp.core import secrets
from prexp.core.errors import PrexpError, reason
from prexp.runner.pools.parcels import Parcel, packed, receive, send, unpacked, users_modules
from prexp.runner.pools.pool import WorkerLost


def _cells() -> dict[str, Any]:
    """The source of code that has no file, such as a notebook's. Such an entry has no time of change."""
    return {name: entry for name, entry in linecache.cache.copy().items() if entry[1:2] == (None,)}


@dataclass
class Surroundings:
    """What a kept worker takes over from its caller, each time that it is given a subject."""

    folder: Path = field(default_factory=Path.cwd)
    search_path: list[str] = field(default_factory=lambda: list(sys.path))
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))
    hidden: dict[str, str] = field(default_factory=secrets.known)
    cells: dict[str, Any] = field(default_factory=_cells)

    def enter(self) -> None:
        """Makes them this process's own."""
        os.chdir(self.folder)
        sys.path[:] = self.search_path
        importlib.invalidate_caches()
        linecache.cache.update(self.cells)
        os.environ.clear()
        os.environ.update(self.environment)
        for value, shown_as in self.hidden.items():
            secrets.remember(value, shown_as)


class Server:
    """A request names one of its methods. The reply is a result and an error, of which one is None."""

    def __init__(self, subject: object) -> None:
        self._subject = subject

    def adopt(self, surroundings: Surroundings, parcel: Parcel) -> None:
        """The subject is unpacked last, since it may need the caller's modules."""
        surroundings.enter()
        try:
            self._subject = unpacked(parcel)
        except Exception as error:
            raise PrexpError(f"A worker process cannot load the jobs. {reason(error)}") from error

    def call(self, method: str, arguments: tuple[object, ...]) -> object:
        """Calls the subject's method."""
        return getattr(self._subject, method)(*arguments)

    def release(self) -> None:
        """Keeps only the libraries: the user's modules may be edited, and their folder removed."""
        self._subject = None
        for name in users_modules():
            del sys.modules[name]
        os.chdir(sys.prefix)
        gc.collect()

    def reply_to(self, request: Parcel) -> Parcel:
        """Never raises."""
        try:
            method, *arguments = unpacked(request)
            return packed((getattr(self, method)(*arguments), None))
        except SystemExit as end:
            return packed((None, WorkerLost(f"It called sys.exit({end.code!r}) in its worker process.")))
        except Exception as error:
            return _packed_error(error)
        except BaseException as error:
            return packed((None, WorkerLost(f"It was stopped by its own {reason(error)}.")))
        finally:
            with suppress(Exception):
                sys.stdout.flush()
                sys.stderr.flush()


def _packed_error(error: Exception) -> Parcel:
    frames = "".join(traceback.format_exception(error))
    if not isinstance(error, PrexpError):
        error.add_note(f"In the worker process:\n{frames}")
    try:
        parcel = packed((None, error))
        unpacked(parcel)
    except Exception:
        return packed((None, RuntimeError(frames)))
    return parcel


def serve(requests: FileIO, replies: FileIO, subject: object) -> NoReturn:
    """Answers until the caller has gone."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller decides what Ctrl-C means
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        gc.freeze()  # so that collections are quick, and copy none of a fork's shared pages
        gc.enable()
        server = Server(subject)
        while True:
            send(replies, server.reply_to(receive(requests)))
    finally:
        os._exit(1)


def leave_standard_streams() -> None:
    """What a learner prints goes to standard error, so that it cannot mix with prexp's results."""
    nowhere = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nowhere, 0)
    os.close(nowhere)
    os.dup2(2, 1)


def main() -> NoReturn:
    """A worker that is a new interpreter. Its standard input and output lead to the caller."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = FileIO(os.dup(0), "r"), FileIO(os.dup(1), "w")
    leave_standard_streams()
    gc.disable()  # the imports make very many objects and next to no garbage
    importlib.import_module("prexp.runner.plan")
    serve(requests, replies, None)
