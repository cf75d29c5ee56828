"""All that prexp uses of MLflow beyond its public API: its migrations, its retries, and SQL on its tables.

tests/tracking/test_internals.py fails when a release of MLflow changes any of it.
"""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import Engine

REVISION = "select version_num from alembic_version"
RUNS_TABLE = "runs"
_BUSY_TIMEOUT = "PRAGMA busy_timeout"

_OUR_RUNS = "select run_uuid from tags where key = 'prexp.id'"
# Format 1 left no mark, but it made an experiment only for a job that had already started.
_OUR_EXPERIMENTS = f"""
    select experiment_id from experiment_tags where key = 'prexp.made'
    union select experiment_id from experiments
        join experiment_tags using (experiment_id) join runs using (experiment_id)
        where key = 'mlflow.experimentKind' and run_uuid in ({_OUR_RUNS}) and start_time <= creation_time
"""


def load_sql_store() -> None:
    """The slow part of opening a database, which a client would put off until then."""
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401


def limit_retries() -> None:
    """MLflow's own 10 take 100 s to report a database that cannot be opened."""
    from mlflow.store.db import utils

    utils.MAX_RETRY_COUNT = 3


def keep_own_timeout() -> None:
    """MLflow tells SQLite to wait 20 s for a lock, whatever the URI says. This affects the whole process."""
    from sqlalchemy import Engine, event

    def without_pragma(statement: str, parameters: object, **_: object) -> tuple[str, object]:
        return "select 1" if statement.startswith(_BUSY_TIMEOUT) else statement, parameters

    event.listen(Engine, "before_cursor_execute", without_pragma, retval=True, named=True)


def schema_revisions() -> list[str]:
    """Those that this MLflow knows, with its own first."""
    from alembic.script import ScriptDirectory
    from mlflow.store.db import utils

    scripts = ScriptDirectory.from_config(utils._get_alembic_config(""))
    return [script.revision for script in scripts.walk_revisions()]


def upgrade_schema(engine: "Engine") -> None:
    """What `mlflow db upgrade` does."""
    from mlflow.store.db import utils

    utils._upgrade_db(engine)


def holds_only_ours(connection: sqlite3.Connection) -> bool:
    """Whether every run in the store is prexp's."""
    return not connection.execute(f"select 1 from runs where run_uuid not in ({_OUR_RUNS})").fetchone()


def relocate(connection: sqlite3.Connection, artifacts: Path, path_of: Callable[[str], Path]) -> None:
    """Points prexp's experiments, runs and models at `artifacts`, if that is where their files have gone.

    MLflow stores absolute paths, and its client has no way to change them.
    """
    here = artifacts.as_uri()

    def has_moved(location: str, new: str) -> bool:
        return path_of(new).exists() or not path_of(location).exists()

    stale = connection.execute(
        "select experiment_id, artifact_location from experiments where artifact_location like ? "
        f"and artifact_location != ? and experiment_id in ({_OUR_EXPERIMENTS})",
        [f"file:%/{artifacts.name}", here],
    )
    for experiment, old in stale.fetchall():
        moved = False
        for table, key, column, run in (
            ("runs", "run_uuid", "artifact_uri", "run_uuid"),
            ("logged_models", "model_id", "artifact_location", "source_run_id"),
        ):
            ours = f"select {key}, {column} from {table} where experiment_id = ? and {run} in ({_OUR_RUNS})"
            if table == "logged_models":
                ours += " and name = 'model'"
            for row, location in connection.execute(ours, [experiment]).fetchall():
                new = here + location.removeprefix(old)
                if location.startswith(f"{old}/") and has_moved(location, new):
                    connection.execute(f"update {table} set {column} = ? where {key} = ?", [new, row])
                    moved = True
        if moved or not path_of(old).exists():
            connection.execute(
                "update experiments set artifact_location = ? where experiment_id = ?", [here, experiment]
            )
