"""The running invocation's handle on the process that writes to MLflow."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import prexp
from prexp.core import secrets

_START = "import sys; sys.path.append(sys.argv[1]); from prexp.tracking.sender import main; main()"


class Mirror:
    def __init__(self, warns: bool) -> None:
        """`warns`: it says on standard error, as soon as it knows, that the store cannot be reached."""
        self._warns, self._busy = warns, False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(Path(prexp.__file__).parents[1])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if warns else subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            # Ctrl-C must not stop it in the middle of a run.
            start_new_session=True,
        )

    @property
    def is_ready(self) -> bool:
        """For another invocation."""
        return self._process.poll() is None and not self._busy

    def open(self, uri: str, outputs: Path) -> None:
        self._busy = True
        given = {"uri": uri, "outputs": str(outputs), "warns": self._warns, "secrets": secrets.known()}
        self._tell(json.dumps(given))

    def nudge(self) -> None:
        self._tell("go")

    def flush(self) -> dict[str, Any]:
        """Waits until all is sent that can be. Gives any `problem`, and the ids of the `experiments`."""
        self._tell("flush")
        reply = self._process.stdout.readline() if self._process.stdout else b""
        self._busy = False
        return (
            json.loads(reply)
            if reply
            else {"problem": "the process that writes to it ended", "experiments": {}}
        )

    def close(self) -> None:
        """It first finishes whatever it has been given."""
        if not self._busy:
            self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=30)

    def abandon(self) -> None:
        self._busy = False
        self.close()

    def _tell(self, line: str) -> None:
        with suppress(OSError):  # it has ended, which `flush` reports
            if self._process.stdin:
                self._process.stdin.write(line.encode() + b"\n")
