"""Which MLflow store is meant. Nothing here imports MLflow."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote

from prexp.core import secrets
from prexp.core.errors import UsageError

DEFAULT_STORE = "mlflow.db"
_SQLITE = "sqlite:///"
_SQLITE_FILE = re.compile(r"sqlite(\+pysqlite)?:///(?!:memory:|file:)(?P<path>[^?]+)(?P<options>\?.*)?")
_environment_lock = threading.RLock()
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
_STRAY_SETTINGS = ("MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME")
_ASYNC_LOGGING = "MLFLOW_ENABLE_ASYNC_LOGGING"


def quieten_mlflow() -> None:
    """Changes this process's environment, from which alone MLflow takes these settings."""
    for name, value in MLFLOW_SETTINGS.items():
        os.environ.setdefault(name, value)
    os.environ[_ASYNC_LOGGING] = "false"
    for name in _STRAY_SETTINGS:
        os.environ.pop(name, None)


@contextmanager
def environment_kept() -> Iterator[None]:
    """Undoes `quieten_mlflow` afterwards, for work with a store in what may be a user's own program."""
    with _environment_lock:
        before = {name: os.environ.get(name) for name in (*MLFLOW_SETTINGS, *_STRAY_SETTINGS, _ASYNC_LOGGING)}
        try:
            yield
        finally:
            for name, value in before.items():
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value


def sqlite_uri(database: Path) -> str:
    """With the path escaped."""
    return _SQLITE + quote(database.as_posix(), "/:")


@dataclass(frozen=True)
class Address:
    """A store."""

    uri: str
    key: str  # names the store among the receipts; it stays the same when the study folder moves
    is_default: bool = False  # it is the study's own outputs/mlflow.db

    @classmethod
    def of(cls, given: str | None, outputs: Path) -> "Address":
        """The store that `tracking.uri` names, else that of the environment, else the study's own."""
        default = outputs / DEFAULT_STORE
        uri = given or os.environ.get("MLFLOW_TRACKING_URI") or sqlite_uri(default)
        secrets.remember_password(uri)
        for name in ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN"):
            secrets.remember(os.environ.get(name, ""))
        source = "tracking.uri" if given else "MLFLOW_TRACKING_URI"
        cure = "Give sqlite:///PATH/mlflow.db, or a server's http:// address."
        if uri.startswith("file:") or ("://" not in uri and not uri.startswith("databricks")):
            raise UsageError(f"{source}={uri} names a folder, which MLflow does not take as a store. {cure}")
        if not uri.startswith(("sqlite:", "sqlite+pysqlite:")):
            return cls(uri, _key(secrets.without_password(uri).rstrip("/")))
        if not (parts := _SQLITE_FILE.fullmatch(uri)):
            raise UsageError(f"{source}={uri} is not the path of a file. {cure}")
        path = Path(os.path.abspath(Path(unquote(parts["path"])).expanduser()))  # noqa: PTH100
        uri = sqlite_uri(path)
        name = path.relative_to(outputs.parent).as_posix() if path.is_relative_to(outputs.parent) else uri
        return cls(uri + (parts["options"] or ""), _key(name), path == default)

    @property
    def database(self) -> Path | None:
        """The file, where the store is SQLite."""
        parts = _SQLITE_FILE.fullmatch(self.uri)
        return Path(unquote(parts["path"])) if parts else None

    @property
    def options(self) -> dict[str, str]:
        """What follows the `?`, such as SQLite's `timeout`."""
        return dict(parse_qsl(self.uri.partition("?")[2]))

    @property
    def is_server(self) -> bool:
        """As opposed to a database that prexp opens itself."""
        return self.uri.startswith(("http://", "https://"))

    def __str__(self) -> str:
        return secrets.redacted(str(self.database or self.uri))


def _key(name: str) -> str:
    return sha256(name.encode()).hexdigest()[:12]
