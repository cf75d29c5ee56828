import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from numerics_support import measured

from prexp import api
from prexp.cli import main as cli
from prexp.config.composer import Composer
from prexp.config.specs import Study
from prexp.core.prediction import Prediction
from prexp.runner.plan import Plan
from prexp.runner.schedule import batches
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
    # The next test's module of the same name must not be taken for this one's.
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def command(study, capfd):
    """Runs `prexp ARGUMENTS` in this process and its kept workers, which saves their imports."""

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


@pytest.fixture
def planned(study):
    """The checked jobs of a sweep."""

    def plan(*overrides, memo=None):
        arguments = [str(override) for override in overrides]
        return Plan.of(Study(Composer(), arguments, multirun=True).specs(), "test", memo)

    return plan


@pytest.fixture
def assessed(planned):
    """An assessment for each job of a sweep, with nothing drawn or stored."""

    def assess(*overrides, memo=None):
        plan, found = planned(*overrides, memo=memo), {}
        for batch in batches(plan.jobs, range(len(plan.jobs)), 1):
            predicted = plan.predict(batch.positions, slice(0, None), 1).by_recipe
            for position in batch.positions:
                job = plan.jobs[position]
                prediction = predicted[job.recipes[0].key]
                assert isinstance(prediction, Prediction), f"{plan.records[position].name}: {prediction}"
                found[position] = job.assess(prediction)
                found[position].job = job
        return [found[position] for position in sorted(found)]

    return assess


@pytest.fixture
def figures(assessed):
    """One metric of each job of a sweep."""
    return lambda metric, *overrides: [measured(one, metric) for one in assessed(*overrides)]


@pytest.fixture
def saved(study):
    """Saves columns as a CSV file, and gives the overrides that read it."""

    def save(columns, name="data.csv"):
        pd.DataFrame(columns).to_csv(study / name, index=False)
        return ["dataset=file", f"dataset.path={name}"]

    return save
