import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from prexp.app import api, cli
from prexp.tracking.address import quieten_mlflow

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
quieten_mlflow()


@pytest.fixture(scope="session")
def reference():
    """The folder of public data files, whose licences keep them out of the project."""
    if not (folder := os.environ.get("PREXP_REFERENCE_DATA")):
        pytest.skip("PREXP_REFERENCE_DATA does not name the folder of reference data")
    return Path(__file__).parents[1].joinpath(folder).resolve()


@pytest.fixture
def study(tmp_path, monkeypatch):
    """An empty folder, as the working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    api._close_mirrors()


@pytest.fixture
def command(study, capfd):
    """Runs `prexp ARGUMENTS` in this process, which saves its imports."""

    def run(*arguments):
        capfd.readouterr()
        status = cli.status_of([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, status, *capfd.readouterr())

    return run


@pytest.fixture
def process(study):
    """Runs `prexp ARGUMENTS` as a process of its own."""

    def run(*arguments, **options):
        whole = [sys.executable, "-m", "prexp", *map(str, arguments)]
        return subprocess.run(whole, capture_output=True, text=True, timeout=300, **options)

    return run
