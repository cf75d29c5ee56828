"""A real `mlflow server`, on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager

from operations_support import started, wait_for_page


@contextmanager
def mlflow_server(database, folder, port):
    with started(
        *(sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", 1),
        *("--backend-store-uri", database, "--artifacts-destination", folder),
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        output=subprocess.DEVNULL,
    ) as server:
        wait_for_page(server, f"http://127.0.0.1:{port}/health")
        yield server
