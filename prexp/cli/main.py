"""The `prexp` command: which command is meant, and how it ends. It imports next to nothing by itself."""

import gc
import os
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from types import FrameType
from typing import NoReturn

from prexp.core.errors import PrexpError, UsageError, suggestion
from prexp.core.secrets import redacted
from prexp.runner import pools

SUBCOMMANDS = ("ui", "init", "inspect", "compare", "plot", "reproduce", "export", "predict", "sync")
INTERRUPTED = 130
# Loaded once joblib has started workers, which would outlive a sudden exit by minutes, or Dask is in use.
_CLEAN_UP_AT_EXIT = ("joblib.externals.loky.backend.popen_loky_posix", "distributed")
_signals: list[int] = []


def main() -> NoReturn:
    """Runs the command in a process that is prexp's own, and exits."""
    pools.in_the_command = True
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The imports make very many objects and next to no garbage.
    gc.set_threshold(200_000, 20, 20)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = status_of(sys.argv[1:])
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)  # from here on there is nothing to save
    if lifetimes := sys.modules.get("prexp.runner.pools.lifetimes"):
        lifetimes.end_all()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    if sys.platform != "linux" or any(name in sys.modules for name in _CLEAN_UP_AT_EXIT):
        sys.exit(status)
    os._exit(status)  # everything is written, and unloading the libraries takes as long as a small job


def _interrupt(number: int, _: FrameType | None) -> None:
    _signals.append(number)
    raise KeyboardInterrupt


def check_interrupted() -> None:
    """A library may have swallowed the interrupt."""
    if _signals:
        raise KeyboardInterrupt


def status_of(arguments: list[str]) -> int:
    """Runs the command in this process, shows any error, and gives the exit status."""
    try:
        return _dispatch(arguments)
    except SystemExit as end:
        if isinstance(end.code, int):
            return end.code
        return 0 if end.code is None else 1
    except BrokenPipeError:
        return 1
    except BaseException as error:
        status, message = _explained(error)
    with suppress(OSError, KeyboardInterrupt):
        print(_printable(redacted(message)), file=sys.stderr)
    return status


def _printable(text: str) -> str:
    """Lines and their indentation stay, but nothing that a terminal would act on."""
    return "".join(sign if sign.isprintable() or sign == "\n" else " " for sign in text)


def _explained(error: BaseException) -> tuple[int, str]:
    if _signals or isinstance(error, KeyboardInterrupt):
        return INTERRUPTED, " ".join(["Interrupted.", *getattr(error, "__notes__", ())])
    if isinstance(error, PrexpError):
        return error.exit_status, f"Error: {error}"
    if isinstance(error, OSError):
        what = error.strerror or str(error)
        if error.filename:
            what = f"{error.filename}: {what}"
        return 1, f"Error: {what}. Finished jobs are kept: put that right, and run again with resume=true."
    if isinstance(error, MemoryError):
        return 1, "Error: there is not enough memory. Try workers=1, or less data."
    return 1, "".join(traceback.format_exception(error)) + "This is a fault in prexp. Please report it."


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else "-"
    if "=" in first or first.startswith(("-", "~")):
        return import_module("prexp.cli.run").main(arguments)
    if first not in SUBCOMMANDS:
        raise UsageError(
            f"There is no subcommand '{first}'. {suggestion(first, SUBCOMMANDS)} An override is key=value."
        )
    return import_module(f"prexp.cli.{first}").main(arguments[1:])
