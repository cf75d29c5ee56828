"""Serves MLflow's UI on this study's store, to this machine only."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import Any

from prexp.cli.parser import Parser
from prexp.core.errors import PrexpError, UsageError

_HOST, _USUAL_PORT = "127.0.0.1", 5000


def main(arguments: list[str]) -> int:
    parser = Parser("ui", __doc__, "tracking.uri=URI")
    parser.add_argument("--port", type=int, help=f"by default {_USUAL_PORT}, or a free one if that is taken")
    args = parser.read(arguments)

    from prexp.core.secrets import redacted
    from prexp.runner.stores import configured_store
    from prexp.store.outputs import Outputs
    from prexp.tracking.address import runs_page
    from prexp.tracking.syncing import connected

    address, outputs = configured_store(args.overrides), Outputs.here()
    if address.database and not address.database.exists() and not outputs.sweeps():
        raise UsageError(
            f"There is no store at {address} yet. Go to the study's folder, or run prexp there first."
        )
    port = None if address.is_server else _free_port(args.port)
    client = connected(address, outputs).client
    names = [sweep.experiment for sweep, _ in outputs.sweeps()] + ["prexp"]
    latest = next(filter(None, map(client.get_experiment_by_name, dict.fromkeys(names))), None)
    page = runs_page(
        address.uri if port is None else f"http://{_HOST}:{port}", latest.experiment_id if latest else "0"
    )
    if port is None:
        print(f"The store is a server, with its own UI: {redacted(page)}")
        return 0
    _serve(address.uri, port, page)
    return 0


def _free_port(wanted: int | None) -> int:
    for port in (_USUAL_PORT, 0) if wanted is None else (wanted,):
        with suppress(OSError, OverflowError), socket.create_server((_HOST, port)) as probe:
            return probe.getsockname()[1]
    raise UsageError(f"Port {wanted} cannot be used. Give another, or leave out --port.")


def _serve(uri: str, port: int, page: str) -> None:
    import psutil

    command = [
        sys.executable,
        "-P",
        "-m",
        "mlflow",
        "server",
        "--host",
        _HOST,
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    # In the environment, where other users cannot read a password as they can in a command line.
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with tempfile.TemporaryFile() as log:
        server = psutil.Popen(
            [*command, "--no-serve-artifacts"],
            env=os.environ | settings,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.2)
            if server.poll() is None:
                print(f"The runs are at {page}\nCtrl-C stops the server.", flush=True)
                server.wait()
            log.seek(0)
            raise PrexpError(f"MLflow's server has stopped: {log.read().decode(errors='replace')[-500:]}")
        finally:
            with suppress(psutil.Error):
                _stop([*server.children(recursive=True), server])


def _stop(processes: list[Any]) -> None:
    """Returns once the port is free again."""
    import psutil

    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.Error):
                end(process)
        processes = psutil.wait_procs(processes, timeout=3)[1]


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
