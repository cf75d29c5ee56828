"""Opens an MLflow store, and keeps an SQLite one usable whatever happens to its folder."""

import glob
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock

from prexp.core import secrets
from prexp.core.errors import PrexpError
from prexp.store.outputs import write_whole
from prexp.tracking.address import Address, quieten_mlflow, sqlite_uri

ARTIFACTS = "mlartifacts"
_PATIENCE = 4  # seconds


def open_store(address: Address) -> Any:
    """An MlflowClient."""
    quieten_mlflow()
    from mlflow import MlflowClient
    from mlflow.store.db import utils

    utils.MAX_RETRY_COUNT = 3  # its own 10 take 100 s to report a database that cannot be opened
    if secrets.MASK in address.uri:
        raise PrexpError("a record keeps no password. Give tracking.uri=URI, with the password in it")
    if not (database := address.database):
        _check_reachable(address)
        return MlflowClient(address.uri)
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_name(f".{database.name}.lock")):
        # Finding out which schema this MLflow wants is slow, so the last pair that fitted is noted.
        fitted = database.with_name(f".{database.name}.version")
        if not database.exists() or not database.stat().st_size:
            _create(database)
        elif not fitted.exists() or fitted.read_text() != _pairing(database):
            _upgrade(database)
        client = MlflowClient(address.uri)
        write_whole(fitted, _pairing(database).encode())
        _relocate(database)
    return client


def experiment_id(client: Any, address: Address, name: str) -> str:
    from mlflow.exceptions import MlflowException

    found = client.get_experiment_by_name(name)
    if found and found.lifecycle_stage == "active":
        return found.experiment_id
    if found:
        # A deleted experiment holds on to its name, and only a live one can be renamed.
        client.restore_experiment(found.experiment_id)
        client.rename_experiment(found.experiment_id, f"{name[:200]} (deleted, id {found.experiment_id})")
        client.delete_experiment(found.experiment_id)
    location = address.database and (address.database.parent / ARTIFACTS).as_uri()
    try:
        return client.create_experiment(name, location, {"mlflow.experimentKind": "custom_model_development"})
    except MlflowException:
        if found := client.get_experiment_by_name(name):  # made by someone else meanwhile
            return found.experiment_id
        raise


def _check_reachable(address: Address) -> None:
    """MLflow's own retries would take minutes."""
    if address.is_server:
        import requests

        try:
            requests.get(f"{address.uri.rstrip('/')}/health", timeout=_PATIENCE)
        except requests.exceptions.SSLError:
            return  # it answers; MLflow has its own settings for certificates
        except requests.RequestException as error:
            raise PrexpError("the server does not answer") from error
    elif urlsplit(address.uri).scheme.startswith(("postgresql", "mysql", "mssql")):
        import sqlalchemy

        patience = (
            "timeout" if address.uri.startswith("mssql") or "+pg8000" in address.uri else "connect_timeout"
        )
        engine = sqlalchemy.create_engine(address.uri, connect_args={patience: _PATIENCE})
        engine.connect().close()
        engine.dispose()


@contextmanager
def _drafted(database: Path) -> Iterator[Path]:
    """A store is made or changed under another name, so that one that is there is whole."""
    for remains in database.parent.glob(f".new-*-{glob.escape(database.name)}*"):
        remains.unlink()
    draft = database.with_name(f".new-{os.urandom(4).hex()}-{database.name}")
    yield draft
    draft.replace(database)


def _create(database: Path) -> None:
    from mlflow import MlflowClient

    with _drafted(database) as draft:
        MlflowClient(sqlite_uri(draft)).search_experiments(max_results=1)


def _revision(database: Path) -> str:
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            return connection.execute("select version_num from alembic_version").fetchone()[0]
    except (sqlite3.DatabaseError, TypeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(
            ("SQLITE_BUSY", "SQLITE_IOERR", "SQLITE_CANTOPEN")
        ):
            raise
        raise PrexpError(
            "the file is damaged, or is no store of MLflow's. Move it away, and prexp sync makes it anew"
        ) from error


def _pairing(database: Path) -> str:
    return f"{version('mlflow')} {_revision(database)}"


def _upgrade(database: Path) -> None:
    """A newer MLflow changes a store for good, so a copy of the old one is kept."""
    import sqlalchemy
    from alembic.script import ScriptDirectory
    from mlflow.store.db import utils

    scripts, revision = ScriptDirectory.from_config(utils._get_alembic_config("")), _revision(database)
    if revision == scripts.get_current_head():
        return
    if revision not in {script.revision for script in scripts.walk_revisions()}:
        raise PrexpError("it is from a newer MLflow. Run: pip install --upgrade mlflow")
    with _drafted(database) as draft:
        with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
        shutil.copy(draft, database.with_name(f"{database.name}.before-mlflow-{version('mlflow')}"))
        engine = sqlalchemy.create_engine(sqlite_uri(draft))
        utils._upgrade_db(engine)
        engine.dispose()


def _relocate(database: Path) -> None:
    """After a move or a copy. MLflow stores absolute paths, and its client has no way to change them."""
    here = (database.parent / ARTIFACTS).as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        stale = connection.execute(
            "select distinct artifact_location from experiments where artifact_location like ?",
            [f"file:%/{ARTIFACTS}"],
        ).fetchall()
        for old in {location for (location,) in stale} - {here}:
            for table, column in (
                ("experiments", "artifact_location"),
                ("runs", "artifact_uri"),
                ("logged_models", "artifact_location"),
            ):
                connection.execute(
                    f"update {table} set {column} = :here || substr({column}, length(:old) + 1) "
                    f"where substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                    {"here": here, "old": old},
                )
