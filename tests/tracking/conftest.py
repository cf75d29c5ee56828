import shutil

import pytest
from mlflow import MlflowClient

from prexp.tracking.address import sqlite_uri


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Made once, since that is slow."""
    database = tmp_path_factory.mktemp("store") / "mlflow.db"
    MlflowClient(sqlite_uri(database)).search_experiments()
    return database


@pytest.fixture
def team(empty_store, study):
    """A client of team.db, a store that the user has made."""
    shutil.copy(empty_store, study / "team.db")
    return MlflowClient(sqlite_uri(study / "team.db"))
