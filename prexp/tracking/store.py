"""Opens an MLflow store, and keeps an SQLite one usable whatever happens to its folder."""

import os
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from filelock import FileLock

from prexp.core.errors import PrexpError
from prexp.tracking.address import Address, quieten_mlflow

ARTIFACTS = "mlartifacts"
_PATIENCE = 4  # seconds


def open_store(address: Address) -> Any:
    """An MlflowClient."""
    quieten_mlflow()
    from mlflow import MlflowClient

    if not (database := address.database):
        _check_reachable(address)
        return MlflowClient(address.uri)
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_name(f".{database.name}.lock")):
        last_opened_by = database.with_name(f".{database.name}.version")
        ours, theirs = version("mlflow"), last_opened_by.read_text() if last_opened_by.exists() else "unknown"
        if not database.exists() or not database.stat().st_size:
            _create(database)
        elif theirs != ours:
            _upgrade(address, database, theirs)
        client = MlflowClient(address.uri)
        if theirs != ours:
            last_opened_by.write_text(ours)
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

        engine = sqlalchemy.create_engine(address.uri)
        engine.connect().close()
        engine.dispose()


def _create(database: Path) -> None:
    """Under another name, so that a store that is there is whole."""
    from mlflow import MlflowClient

    for remains in database.parent.glob(f".new-*-{database.name}*"):
        remains.unlink()
    draft = database.with_name(f".new-{os.urandom(4).hex()}-{database.name}")
    MlflowClient(f"sqlite:///{quote(draft.as_posix(), '/:')}").search_experiments(max_results=1)
    draft.replace(database)


def _upgrade(address: Address, database: Path, earlier: str) -> None:
    """A newer MLflow changes a store for good, so the store is copied first."""
    import sqlalchemy
    from alembic.script import ScriptDirectory
    from mlflow.store.db import utils

    scripts = ScriptDirectory.from_config(utils._get_alembic_config(""))
    with closing(sqlite3.connect(database)) as source:
        (revision,) = source.execute("select version_num from alembic_version").fetchone()
        if revision == scripts.get_current_head():
            return
        if revision not in {script.revision for script in scripts.walk_revisions()}:
            raise PrexpError(
                f"it is from a newer MLflow (version {earlier}). Run: pip install --upgrade mlflow"
            )
        backup = database.with_name(f"{database.name}.before-mlflow-{version('mlflow')}")
        if not backup.exists():
            draft = backup.with_name(f".{backup.name}")
            with closing(sqlite3.connect(draft)) as copy:
                source.backup(copy)
            draft.replace(backup)
    utils._upgrade_db(sqlalchemy.create_engine(address.uri))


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
