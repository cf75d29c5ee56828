"""The two ways into a store. Sending a record again completes the run that it has, and makes no second."""

import shutil
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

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

Opener = Callable[[Address], "MlflowClient"]
_INPUT_TAG = ("mlflow.data.context", "evaluation")


class Parcel(NamedTuple):
    """A run that is to be written."""

    experiment: str
    content: RunContent
    is_retry: bool  # the record may have a run already


def writer_to(address: Address, opener: Opener = open_store) -> "Writer":
    """A store that cannot be used is an error."""
    quieten_mlflow()
    if is_ready_for_sql(address):
        return SqlWriter(address, opener)
    client = opener(address)  # which makes or upgrades the store
    writer = (SqlWriter if is_ready_for_sql(address) else Writer)(address, opener)
    writer.client = client
    return writer


class Writer:
    """Through MLflow's client, to any store."""

    runs_at_once = 1

    def __init__(self, address: Address, opener: Opener) -> None:
        self.address = address
        self._opener = opener

    @cached_property
    def client(self) -> "MlflowClient":
        """MLflow is imported when this is first used."""
        return self._opener(self.address)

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

    def write(self, parcels: Sequence[Parcel]) -> list[str]:
        """Gives the ids of their runs."""
        return [self._log(*parcel) for parcel in parcels]

    def _log(self, experiment: str, content: RunContent, is_retry: bool) -> str:
        from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param

        client, record, run = self.client, content.record, None
        if is_retry:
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

    Many runs are one transaction, where the client takes four for each. It still gets the unusual ones.
    """

    runs_at_once = 50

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

    def write(self, parcels: Sequence[Parcel]) -> list[str]:
        assert self.address.database
        with connected(self.address.database) as connection:
            places = [self._new_place(connection, parcel) for parcel in parcels]
            new = [(parcel, *place) for parcel, place in zip(parcels, places, strict=True) if place]
            # The files go first, so that the store is locked only while its rows are written.
            for parcel, _, artifacts in new:
                _place(parcel.content.files, path_of(artifacts))
            for parcel, run_id, artifacts in new:
                internals.insert_run(
                    connection, parcel.experiment, run_id, artifacts, parcel.content, _INPUT_TAG
                )
        return [
            place[0] if place else self._log(*parcel) for parcel, place in zip(parcels, places, strict=True)
        ]

    def _new_place(self, connection: sqlite3.Connection, parcel: Parcel) -> tuple[str, str] | None:
        """A new run's id and the URI of its artifacts. None if it has a run, or they are not on disk."""
        record_id = parcel.content.record.id
        location = internals.artifact_location(connection, parcel.experiment)
        if not location.startswith("file:") or (parcel.is_retry and internals.has_run(connection, record_id)):
            return None
        # The same at a second try, which so replaces the files that the first one left.
        run_id = sha256(f"{self.address.key} {parcel.experiment} {record_id}".encode()).hexdigest()[:32]
        return run_id, f"{location.rstrip('/')}/{run_id}/artifacts"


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
