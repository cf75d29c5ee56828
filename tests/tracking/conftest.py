import shutil
import sqlite3
from contextlib import closing

import pytest
from mlflow import MlflowClient

from prexp.tracking.address import Address, sqlite_uri
from prexp.tracking.database import open_store


@pytest.fixture(scope="session")
def empty_outputs(tmp_path_factory):
    """With just a store. Made once, since that is slow."""
    outputs = tmp_path_factory.mktemp("store")
    open_store(Address.of(sqlite_uri(outputs / "mlflow.db"), outputs))
    return outputs


@pytest.fixture(scope="session")
def empty_store(empty_outputs, tmp_path_factory):
    """As MLflow makes it: without prexp's mark."""
    database = shutil.copy(empty_outputs / "mlflow.db", tmp_path_factory.mktemp("store"))
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("pragma application_id = 0")
    return database


@pytest.fixture
def own_store(empty_outputs, study):
    """The study's store, as prexp makes it."""
    return shutil.copytree(empty_outputs, study / "outputs") / "mlflow.db"


@pytest.fixture
def team(empty_store, study):
    """A client of team.db, a store that the user has made."""
    shutil.copy(empty_store, study / "team.db")
    return MlflowClient(sqlite_uri(study / "team.db"))
