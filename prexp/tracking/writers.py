"""The two ways into a store. Sending a record again completes the run that it has, and makes no second."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from prexp.store.outputs import SCORES
from prexp.store.sharing import link_or_copy
from prexp.tracking import experiments, internals
from prexp.tracking.address import Address, quieten_mlflow
from prexp.tracking.database import (
    ARTIFACTS,
    check_writable,
    connected,
    is_ready_for_sql,
    open_store,
    path_of,
)
from prexp.tracking.runs import RunContent
from prexp.tracking.searching import search_runs

if TYPE_CHECKING:
    from mlflow import MlflowClient

_INPUT_TAG = ("mlflow.data.context", "evaluation")


def writer_to(address: Address) -> "Writer":
    """A store that cannot be used is an error."""
    quieten_mlflow()
    if is_ready_for_sql(address):
        return SqlWriter(address)
    client = open_store(address)  # which makes or upgrades the store
    writer = SqlWriter(address) if is_ready_for_sql(address) else Writer(address)
    writer.client = client
    return writer


class Writer:
    """Through MLflow's client, to any store."""

    def __init__(self, address: Address) -> None:
        self.address = address

    @cached_property
    def client(self) -> "MlflowClient":
        """MLflow is imported when this is first used."""
        return open_store(self.address)

    def experiment_id(self, name: str) -> str:
        """The experiment is made if there is none."""
        return experiments.experiment_id(self.client, self.address, name)

    def tag_experiment(self, experiment: str, key: str, value: str) -> bool:
        """Only one that prexp made, and that the store lets it tag. Gives whether it has the tag."""
        from mlflow.exceptions import MlflowException

        found = self.client.get_experiment(experiment)
        if found.tags.get(key) == value:
            return True
        if experiments.is_made_by_prexp(self.client, found):
            with suppress(MlflowException):  # older servers hold shorter tags
                self.client.set_experiment_tag(experiment, key, value)
                return True
        return False

    def write(self, experiment: str, content: RunContent, retry: bool) -> str:
        """Gives the run's id. `retry`: the record may have a run already."""
        from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param

        client, record, run = self.client, content.record, None
        if retry:
            query = f"tags.`prexp.id` = '{record.id}'"
            run = next(search_runs(client, query, [experiment], deleted_too=True), None)
        if run is None:
            run = client.create_run(experiment, record.started, content.tags, content.name)
        elif run.info.status != "RUNNING" or run.info.lifecycle_stage != "active":
            return run.info.run_id
        run_id = run.info.run_id
        # The files go first, since for them the client reads the run back, with all that it then holds.
        if self.address.database and run.info.artifact_uri.startswith("file:"):
            _place(content.files, path_of(run.info.artifact_uri))
        else:
            self._upload(content.files, run_id)
        # A param cannot be changed, and an older prexp may have begun the run with another value.
        params = [Param(key, value) for key, value in content.params.items() if key not in run.data.params]
        metrics = [
            Metric(key, value, record.ended, step)
            for key, values in content.metrics.items()
            for step, value in enumerate(values)
        ]
        client.log_batch(run_id, metrics, params)
        if content.data:
            client.log_inputs(run_id, [DatasetInput(Dataset(*content.data), [InputTag(*_INPUT_TAG)])])
        client.set_terminated(run_id, record.status, record.ended)
        return run_id

    def _upload(self, files: Mapping[str, Path], run_id: str) -> None:
        with TemporaryDirectory() as folder:
            _place(files, Path(folder))
            self.client.log_artifacts(run_id, folder)


class SqlWriter(Writer):
    """Straight into the tables of an SQLite store that prexp made, which needs no import of MLflow.

    A run is one transaction, and far less work. What is out of the ordinary is left to the client.
    """

    def experiment_id(self, name: str) -> str:
        assert self.address.database
        check_writable(self.address)
        with connected(self.address.database) as connection:
            location = (self.address.database.parent / ARTIFACTS).as_uri()
            found = internals.live_experiment(connection, name, location, experiments.TAGS)
        return found or super().experiment_id(name)

    def tag_experiment(self, experiment: str, key: str, value: str) -> bool:
        assert self.address.database
        with connected(self.address.database) as connection:
            return internals.tag_own_experiment(connection, experiment, key, value)

    def write(self, experiment: str, content: RunContent, retry: bool) -> str:
        assert self.address.database
        record = content.record
        with connected(self.address.database) as connection:
            location = internals.artifact_location(connection, experiment)
            if location.startswith("file:") and not (retry and internals.has_run(connection, record.id)):
                # The same at a second try, which so replaces the files that the first one left.
                run_id = sha256(f"{self.address.key} {experiment} {record.id}".encode()).hexdigest()[:32]
                artifacts = f"{location.rstrip('/')}/{run_id}/artifacts"
                _place(content.files, path_of(artifacts))
                internals.insert_run(connection, experiment, run_id, artifacts, content, _INPUT_TAG)
                return run_id
        return super().write(experiment, content, retry)


def _place(files: Mapping[str, Path], folder: Path) -> None:
    """The store has copies, which outlive harm to a job's files. Only scores are too large for that."""
    copies: dict[Path, Path] = {}
    for parent in {(folder / name).parent for name in files}:
        parent.mkdir(parents=True, exist_ok=True)
    for name, source in files.items():
        target = folder / name
        target.unlink(missing_ok=True)
        if name == SCORES or source in copies:
            link_or_copy(copies.get(source, source), target)
        else:
            shutil.copyfile(source, target)
            copies[source] = target
