"""Which MLflow store is meant. Nothing here imports MLflow."""

import os
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote

from prexp.core import secrets
from prexp.core.errors import UsageError

_SQLITE = "sqlite:///"
# Set in every process before it imports MLflow. A user's own value wins.
MLFLOW_SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
}


def quieten_mlflow() -> None:
    os.environ.update(
        MLFLOW_SETTINGS | {name: os.environ[name] for name in MLFLOW_SETTINGS if name in os.environ}
    )
    os.environ["MLFLOW_ENABLE_ASYNC_LOGGING"] = "false"
    for stray in ("MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME"):
        os.environ.pop(stray, None)


def sqlite_uri(database: Path) -> str:
    return _SQLITE + quote(database.as_posix(), "/:")


@dataclass(frozen=True)
class Address:
    uri: str
    key: str  # names the store among the receipts; it stays the same when the study folder moves

    @classmethod
    def of(cls, given: str | None, outputs: Path) -> "Address":
        uri = given or os.environ.get("MLFLOW_TRACKING_URI") or sqlite_uri(outputs / "mlflow.db")
        secrets.remember_password(uri)
        for name in ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN"):
            secrets.remember(os.environ.get(name, ""))
        if uri.startswith("file:") or ("://" not in uri and not uri.startswith("databricks")):
            source = "tracking.uri" if given else "MLFLOW_TRACKING_URI"
            raise UsageError(
                f"{source}={uri} names a folder, which MLflow does not take as a store. "
                "Give sqlite:///PATH/mlflow.db, or a server's http:// address."
            )
        name = secrets.without_password(uri).rstrip("/")
        if uri.startswith(_SQLITE):
            path = Path(os.path.abspath(Path(unquote(uri.removeprefix(_SQLITE))).expanduser()))  # noqa: PTH100
            uri = sqlite_uri(path)
            name = path.relative_to(outputs.parent).as_posix() if path.is_relative_to(outputs.parent) else uri
        return cls(uri, sha256(name.encode()).hexdigest()[:12])

    @property
    def database(self) -> Path | None:
        """The file, where the store is SQLite."""
        return Path(unquote(self.uri.removeprefix(_SQLITE))) if self.uri.startswith(_SQLITE) else None

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def __str__(self) -> str:
        return secrets.redacted(str(self.database or self.uri))


def runs_page(server: str, experiment_id: str) -> str:
    return f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs?workflowType=machine_learning"
