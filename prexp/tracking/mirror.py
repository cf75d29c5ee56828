"""The running invocation's handle on the process that writes to MLflow."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

import prexp
from prexp.core import secrets

_START = "import sys; sys.path.append(sys.argv[1]); from prexp.tracking.sender import main; main()"
_GRACE = 0.3  # seconds in which a run that is half sent may be completed


class Reply(TypedDict):
    """Why any run is unsent."""

    problem: str | None


class Mirror:
    """A process of its own. It serves one invocation at a time, so each thread needs its own Mirror."""

    def __init__(self, warns: bool) -> None:
        """`warns`: it says on standard error, as soon as it knows, that the store cannot be reached."""
        self._warns = warns
        self._busy = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(Path(prexp.__file__).parents[1])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if warns else subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            # It is for `close` to say what Ctrl-C means.
            start_new_session=True,
        )

    @property
    def is_ready(self) -> bool:
        """For another invocation."""
        return self._process.poll() is None and not self._busy

    def open(self, uri: str, outputs: Path) -> None:
        """Begins an invocation. The environment goes along, as it may have changed since the start."""
        self._busy = True
        given = {
            "uri": uri,
            "outputs": str(outputs),
            "warns": self._warns,
            "secrets": secrets.known(),
            "environment": dict(os.environ),
        }
        self._tell(json.dumps(given))

    def nudge(self) -> None:
        """Says that there is more in the outbox."""
        self._tell("go")

    def flush(self) -> Reply:
        """Waits until all is sent that can be, unless the caller is winding up after Ctrl-C."""
        if isinstance(sys.exception(), KeyboardInterrupt):
            self.close()
            return Reply(problem="the command was interrupted")
        self._tell("flush")
        reply = self._process.stdout.readline() if self._process.stdout else b""
        self._busy = False
        if not reply:
            return Reply(problem="the process that writes to it ended")
        return json.loads(reply)

    def close(self) -> None:
        """Ends the process almost at once. What it has not sent waits in the outbox."""
        try:
            if self._busy:
                self._tell("stop")
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_GRACE)
        finally:
            self._busy = False
            with suppress(OSError), self._process:
                self._process.kill()

    def abandon(self) -> None:
        """Ends the process at once."""
        self._busy = False
        self.close()

    def _tell(self, line: str) -> None:
        with suppress(OSError, ValueError):  # it has ended, which `flush` reports
            if self._process.stdin:
                self._process.stdin.write(line.encode() + b"\n")
                self._process.stdin.flush()
