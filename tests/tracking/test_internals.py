"""A failure here means that MLflow has changed something private: mend prexp/tracking/internals.py."""

import inspect
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from mlflow.store.db import utils

import prexp
from prexp.tracking import internals

COLUMNS = {
    "experiments": {"experiment_id", "artifact_location", "creation_time"},
    "experiment_tags": {"experiment_id", "key"},
    "runs": {"run_uuid", "experiment_id", "artifact_uri", "start_time"},
    "tags": {"run_uuid", "key"},
    "logged_models": {"model_id", "experiment_id", "name", "artifact_location", "source_run_id"},
}


def test_the_tables_are_as_the_sql_expects(empty_store):
    with closing(sqlite3.connect(empty_store)) as connection:
        for table, columns in COLUMNS.items():
            assert columns <= {row[1] for row in connection.execute(f"pragma table_info({table})")}, table
        assert connection.execute(internals.REVISION).fetchall() == [(internals.schema_revisions()[0],)]


def test_the_private_names_still_do_what_they_did():
    internals.load_sql_store()
    assert "MAX_RETRY_COUNT" in inspect.getsource(utils.create_sqlalchemy_engine_with_retry)
    assert "PRAGMA busy_timeout" in inspect.getsource(utils)
    assert list(inspect.signature(utils._upgrade_db).parameters) == ["engine"]


def test_no_other_module_reaches_into_mlflow():
    private = re.compile(r"mlflow\.(store|utils|\w*\._)|alembic|\b(select .* from|update \S+ set) \w")
    files = Path(prexp.__file__).parent.rglob("*.py")
    assert [file.name for file in files if private.search(file.read_text("utf-8"))] == ["internals.py"]
