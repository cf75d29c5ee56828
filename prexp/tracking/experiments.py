"""The MLflow experiment that a record goes to."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from prexp.core import secrets
from prexp.core.errors import PrexpError
from prexp.core.record import JobRecord, SweepRecord, flattened
from prexp.store.outputs import job_folders, read_record
from prexp.tracking.address import Address
from prexp.tracking.database import ARTIFACTS
from prexp.tracking.searching import search_runs

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment

_MADE = "prexp.made"
_KIND = "mlflow.experimentKind"
TAGS = {_MADE: "true", _KIND: "custom_model_development"}
# An escaped `${`, or an interpolation, whose default may hold another.
_INTERPOLATION = re.compile(r"\\\$\{|\$\{((?:[^{}]|\{[^{}]*\})*)\}")


def experiment_name(record: JobRecord | SweepRecord, folder: Path) -> str:
    """The real name. What a record takes from the environment is looked up now, and hidden from here on."""
    if "${" not in record.experiment:
        return record.experiment
    jobs = [record] if isinstance(record, JobRecord) else map(read_record, job_folders(folder))
    config = next((job.config for job in jobs if isinstance(job, JobRecord)), {})
    return _filled(record.experiment, flattened(config))


def _filled(text: str, keys: dict[str, object]) -> str:
    def value(found: re.Match[str]) -> str:
        if found[1] is None:
            return "${"
        key = found[1].strip()
        if key.startswith("oc.env:"):
            return _variable(key.removeprefix("oc.env:"), keys)
        if key in keys:
            return _filled(str(keys[key]), {other: keys[other] for other in keys if other != key})
        if ":" in key and "oc.env" in text:
            raise PrexpError(f"tracking.experiment cannot have {found[0]} beside a variable")
        return found[0]

    return _INTERPOLATION.sub(value, text)


def _variable(arguments: str, keys: dict[str, object]) -> str:
    name, comma, default = (part.strip().strip("'\"") for part in arguments.partition(","))
    if value := os.environ.get(name):
        secrets.remember(value, f"${{oc.env:{name}}}")
        return value
    if comma:
        return _filled(default, keys)
    raise PrexpError(f"tracking.experiment takes the variable {name}, which is not set. Set it")


def experiment_id(client: "MlflowClient", address: Address, name: str) -> str:
    """The experiment is made if there is none."""
    from mlflow.exceptions import MlflowException

    found = client.get_experiment_by_name(name)
    if found and found.lifecycle_stage == "active":
        return found.experiment_id
    if found:
        _free_name(client, found)
    location = (address.database.parent / ARTIFACTS).as_uri() if address.database else None
    try:
        return client.create_experiment(name, location, TAGS)
    except MlflowException:
        if found := client.get_experiment_by_name(name):  # made by someone else meanwhile
            return found.experiment_id
        raise


def _free_name(client: "MlflowClient", deleted: "Experiment") -> None:
    """A deleted experiment holds on to its name, and only a live one can be renamed."""
    if not _is_wholly_ours(client, deleted):
        raise PrexpError(
            f"the experiment '{deleted.name}' is deleted, and is not prexp's alone. Restore it, or free "
            "its name with mlflow gc, or give later runs another tracking.experiment"
        )
    number = deleted.experiment_id
    client.restore_experiment(number)
    client.rename_experiment(number, f"{deleted.name[:200]} (deleted, id {number})")
    client.delete_experiment(number)


def _is_wholly_ours(client: "MlflowClient", experiment: "Experiment") -> bool:
    runs = search_runs(client, "", [experiment.experiment_id], deleted_too=True)
    return all("prexp.id" in run.data.tags for run in runs) and is_made_by_prexp(client, experiment)


def is_made_by_prexp(client: "MlflowClient", experiment: "Experiment") -> bool:
    """Format 1 left no mark, but it made an experiment only for a job that had already started."""
    if _MADE in experiment.tags:
        return True
    query = f"tags.`prexp.id` != '' and attributes.start_time <= {experiment.creation_time or 0}"
    earlier = search_runs(client, query, [experiment.experiment_id], deleted_too=True)
    return _KIND in experiment.tags and any(earlier)
