"""Opens an MLflow store, and keeps an SQLite one usable whatever happens to its folder."""

import glob
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode, urlsplit
from urllib.request import url2pathname

from filelock import FileLock

from prexp.core import secrets
from prexp.core.errors import PrexpError
from prexp.store.outputs import write_whole
from prexp.tracking import internals
from prexp.tracking.address import Address, quieten_mlflow, sqlite_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient

ARTIFACTS = "mlartifacts"
_PATIENCE = 4  # seconds
_MADE_BY_PREXP = int.from_bytes(b"prxp")  # SQLite's application_id, in the file's header
_NOT_OURS_TO_UPGRADE = (
    "it is from an older MLflow, and prexp upgrades only the stores that it made. "
    "Back it up, and run: mlflow db upgrade URI"
)


def open_store(address: Address) -> "MlflowClient":
    """A store that cannot be used is an error within seconds, and is left as it is."""
    quieten_mlflow()
    from mlflow import MlflowClient

    internals.limit_retries()
    if secrets.MASK in address.uri:
        raise PrexpError("a record keeps no password. Give tracking.uri=URI, with the password in it")
    if not (database := address.database):
        if address.is_server:
            _check_server(address.uri)
        elif address.uri.startswith(("postgresql", "mysql", "mssql")):
            _check_sql_server(address.uri)
        return MlflowClient(address.uri)
    uri = connection_uri(address)
    database.parent.mkdir(parents=True, exist_ok=True)
    with _lock_of(database):
        if not database.exists() or not database.stat().st_size:
            _create(database)
        else:
            _wait_until_free(address, "pragma schema_version")
            _bring_up_to_date(database, address.is_default)
        client = MlflowClient(uri)
        write_whole(_note_of(database), _pairing(database).encode())
        with connected(database) as connection:
            internals.relocate(connection, database.parent / ARTIFACTS, path_of)
    return client


def is_ready_for_sql(address: Address) -> bool:
    """Whether it is an SQLite store that prexp made, and that this MLflow has opened as it now is."""
    database = address.database
    if not database or not database.is_file() or not database.stat().st_size:
        return False
    if not _note_of(database).exists() or "MLFLOW_ENABLE_WORKSPACES" in os.environ:
        return False
    with _lock_of(database):
        _wait_until_free(address, "pragma schema_version")
        if _note_of(database).read_text() != _pairing(database):
            return False
        with connected(database) as connection:
            if not (_is_made_by_prexp(connection) and internals.has_known_tables(connection)):
                return False
            internals.relocate(connection, database.parent / ARTIFACTS, path_of)
    return True


def _lock_of(database: Path) -> FileLock:
    """Held while a store is made, upgraded or checked."""
    return FileLock(database.with_name(f".{database.name}.lock"))


def _is_made_by_prexp(connection: sqlite3.Connection) -> bool:
    return connection.execute("pragma application_id").fetchone()[0] == _MADE_BY_PREXP


def path_of(file_uri: str) -> Path:
    """The path that a `file:` URI names."""
    return Path(url2pathname(urlsplit(file_uri).path))


def connection_uri(address: Address) -> str:
    """The store's URI, as the installed SQLAlchemy wants it."""
    if not address.database:
        return address.uri
    return _engine_uri(address.database, {"timeout": str(_PATIENCE), **address.options})


def _engine_uri(database: Path, options: Mapping[str, str]) -> str:
    from sqlalchemy import make_url

    uri = sqlite_uri(database)
    if make_url(uri).database != database.as_posix():  # before 2.1, SQLAlchemy takes the path as it stands
        if "?" in str(database):
            raise PrexpError("a path with '?' needs SQLAlchemy 2.1. Run: pip install --upgrade sqlalchemy")
        uri = f"sqlite:///{database.as_posix()}"
    return f"{uri}?{urlencode(options)}" if options else uri


def check_writable(address: Address) -> None:
    """Another program may hold an SQLite store's lock. MLflow would wait for it again at every call."""
    if address.database:
        _wait_until_free(address, "begin exclusive")


def _wait_until_free(address: Address, statement: str) -> None:
    """In short waits, since Ctrl-C cannot end one of SQLite's."""
    deadline = time.monotonic() + float(address.options.get("timeout", _PATIENCE))
    with closing(sqlite3.connect(str(address.database), timeout=0.1)) as connection:
        while True:
            try:
                connection.execute(statement)
            except sqlite3.DatabaseError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    return  # what comes next explains it better
                if time.monotonic() > deadline:
                    raise PrexpError("another program keeps the file locked. Close that program") from error
            else:
                return


def _check_server(uri: str) -> None:
    """MLflow's own retries would take minutes."""
    import requests

    try:
        requests.get(f"{uri.rstrip('/')}/health", timeout=_PATIENCE)
    except requests.exceptions.SSLError:
        return  # it answers; MLflow has its own settings for certificates
    except requests.RequestException as error:
        raise PrexpError("the server does not answer") from error


def _check_sql_server(uri: str) -> None:
    """It must answer, and have this MLflow's schema or none: a client would upgrade it unasked."""
    import sqlalchemy

    patience = "timeout" if uri.startswith("mssql") or "+pg8000" in uri else "connect_timeout"
    engine = sqlalchemy.create_engine(uri, connect_args={patience: _PATIENCE}, poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        if not sqlalchemy.inspect(connection).has_table(internals.RUNS_TABLE):
            return
        revision = connection.exec_driver_sql(internals.REVISION).scalar()
    if _is_older(str(revision)):
        raise PrexpError(_NOT_OURS_TO_UPGRADE)


def _is_older(revision: str) -> bool:
    """Than this MLflow's schema. A newer one is an error."""
    current, *older = internals.schema_revisions()
    if revision != current and revision not in older:
        raise PrexpError("it is from a newer MLflow. Run: pip install --upgrade mlflow")
    return revision != current


@contextmanager
def connected(database: Path) -> Iterator[sqlite3.Connection]:
    """What is done with it is one transaction."""
    with closing(sqlite3.connect(database, timeout=_PATIENCE)) as connection, connection:
        yield connection


@contextmanager
def _drafted(database: Path) -> Iterator[Path]:
    """A store is made or changed under another name, so that one that is there is whole."""
    for remains in database.parent.glob(f".new-*-{glob.escape(database.name)}*"):
        remains.unlink()
    draft = database.with_name(f".new-{os.urandom(4).hex()}-{database.name}")
    yield draft
    with connected(draft) as connection:
        connection.execute(f"pragma application_id = {_MADE_BY_PREXP}")
    draft.replace(database)


def _create(database: Path) -> None:
    from mlflow import MlflowClient

    with _drafted(database) as draft:
        MlflowClient(_engine_uri(draft, {})).search_experiments(max_results=1)


def _revision(database: Path) -> str:
    try:
        with connected(database) as connection:
            return connection.execute(internals.REVISION).fetchone()[0]
    except (sqlite3.DatabaseError, TypeError) as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_BUSY", "SQLITE_IOERR", "SQLITE_CANTOPEN")):
            raise
        raise PrexpError(
            "the file is damaged, or is no store of MLflow's. Move it away, and prexp sync makes it anew"
        ) from error


def _note_of(database: Path) -> Path:
    """Finding out which schema this MLflow wants is slow, so the last `_pairing` that fitted is noted."""
    return database.with_name(f".{database.name}.version")


def _pairing(database: Path) -> str:
    return f"{version('mlflow')} {_revision(database)}"


def _bring_up_to_date(database: Path, is_default: bool) -> None:
    """A newer MLflow changes a store for good, so a copy of the old one is kept."""
    import sqlalchemy

    note = _note_of(database)
    if (note.exists() and note.read_text() == _pairing(database)) or not _is_older(_revision(database)):
        return
    with connected(database) as connection:
        # The stores of format 1 have no mark.
        if not (_is_made_by_prexp(connection) or (is_default and internals.holds_only_ours(connection))):
            raise PrexpError(_NOT_OURS_TO_UPGRADE)
    with _drafted(database) as draft:
        with connected(database) as source, connected(draft) as copy:
            source.backup(copy)
        shutil.copy(draft, database.with_name(f"{database.name}.before-mlflow-{version('mlflow')}"))
        engine = sqlalchemy.create_engine(_engine_uri(draft, {}))
        internals.upgrade_schema(engine)
        engine.dispose()
