"""Gives a link to a sweep's jobs in MLflow, whose UI it serves to this machine only."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from prexp.cli.parser import RUN_HELP, Parser
from prexp.core.errors import PrexpError, UsageError

if TYPE_CHECKING:
    import psutil

    from prexp.tracking.visiting import Visit

_HOST = "127.0.0.1"
_USUAL_PORT = 5000


def main(arguments: list[str]) -> int:
    parser = Parser("ui", __doc__, "tracking.uri=URI")
    parser.add_argument("sweep", nargs="?", metavar="SWEEP", help=f"{RUN_HELP}; by default the latest sweep")
    parser.add_argument("--port", type=int, help=f"by default {_USUAL_PORT}, or a free one if that is taken")
    args = parser.read(arguments)

    from prexp.runner.stores import configured_store
    from prexp.store.outputs import Outputs
    from prexp.tracking.database import connection_uri
    from prexp.tracking.visiting import visit_to

    address = configured_store(args.overrides)
    outputs = Outputs.here()
    if address.database and not address.database.exists() and not outputs.sweeps():
        raise UsageError(
            f"There is no store at {address} yet. Go to the study's folder, or run prexp there first."
        )
    if address.is_server:
        if args.port is not None:
            raise UsageError(f"The store at {address} is a server, with its own UI. Leave out --port.")
        print(_directions(address.uri, visit_to(args.sweep, address, outputs)))
        return 0
    port = _free_port(args.port)
    visit = visit_to(args.sweep, address, outputs)
    _serve(connection_uri(address), port, _directions(f"http://{_HOST}:{port}", visit))
    return 0


def _directions(server: str, visit: "Visit") -> str:
    from prexp.core.secrets import redacted
    from prexp.tracking.pages import link

    lines = [f"{visit.title}: {link(server, visit.page)}"]
    if visit.verdict_page:
        lines.append(f"The verdict and the ranking: {link(server, visit.verdict_page)}")
    return redacted("\n".join(lines))


def _free_port(wanted: int | None) -> int:
    for port in (_USUAL_PORT, 0) if wanted is None else (wanted,):
        with suppress(OSError, OverflowError), socket.create_server((_HOST, port)) as probe:
            return probe.getsockname()[1]
    raise UsageError(f"Port {wanted} cannot be used. Give another, or leave out --port.")


def _serve(uri: str, port: int, directions: str) -> None:
    import psutil

    command = [sys.executable, "-P", "-m", "mlflow", "server", "--host", _HOST, "--port", str(port)]
    # In the environment, where other users cannot read a password as they can in a command line.
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with tempfile.TemporaryFile() as log:
        server = psutil.Popen(
            [*command, "--workers", "1", "--no-serve-artifacts"],
            env=os.environ | settings,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.2)
            if server.poll() is None:
                print(f"{directions}\nCtrl-C stops the server.", flush=True)
                server.wait()
            log.seek(0)
            raise PrexpError(f"MLflow's server has stopped: {log.read().decode(errors='replace')[-500:]}")
        finally:
            with suppress(psutil.Error):
                _stop([*server.children(recursive=True), server])


def _stop(processes: list["psutil.Process"]) -> None:
    """Returns once the port is free again."""
    import psutil

    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.Error):
                end(process)
        processes = psutil.wait_procs(processes, timeout=0.8)[1]


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
