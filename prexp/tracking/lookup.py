"""Finds the jobs that a user means by a run id, a prefix of one, a sweep's id or a folder."""

import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from prexp.core.errors import UsageError, listing, reason
from prexp.core.record import SweepRecord
from prexp.store.damage import DamageError, all_jobs_in, survey
from prexp.store.outputs import PREDICTIONS, RECORD, SCORES, Outputs, StoredJob, job_place, read_record
from prexp.tracking.address import Address, environment_kept
from prexp.tracking.outbox import receipts
from prexp.tracking.searching import search_runs

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run


def latest_sweep(outputs: Outputs) -> list[StoredJob]:
    """The latest with several jobs, else the latest run."""
    sweeps = sorted(outputs.sweeps(), key=lambda pair: pair[0].jobs == 1)
    latest, jobs = None, []
    for sweep, folder in sweeps:
        if jobs := all_jobs_in(folder):
            latest = sweep
            break
    # A sweep whose own record is damaged may be the one that is meant.
    readable = {folder for _, folder in sweeps}
    for name, folder in outputs.sweep_folders().items():
        if folder not in readable and (
            not latest or latest.jobs == 1 or _time_of(name) >= _time_of(latest.sweep)
        ):
            all_jobs_in(folder)
    if jobs:
        return jobs
    raise UsageError(f"There is no run in {outputs.root}. Go to the study's folder, or run a sweep first.")


def _time_of(sweep_id: str) -> str:
    return sweep_id.rpartition("_")[0]


def find_jobs(name: str, outputs: Outputs, address: Address) -> list[StoredJob]:
    """All the jobs that the name means. If the record of one cannot be read, that is an error."""
    path = Path(name).expanduser()
    if path.exists() and (jobs := all_jobs_in(path if path.is_dir() else path.parent)):
        return jobs
    ids = {record_id for run_id, record_id in receipts(outputs).items() if run_id.startswith(name)}
    matches: dict[str, Path] = {}
    damaged: list[Path] = []
    for sweep_id, folder in outputs.sweep_folders().items():
        jobs, unreadable = survey(folder)
        damaged += unreadable
        sweep = read_record(folder)
        by_id = isinstance(sweep, SweepRecord) and (sweep.id.startswith(name) or sweep.id in ids)
        if (jobs or unreadable) and (by_id or (sweep.sweep if sweep else sweep_id).startswith(name)):
            matches[sweep_id] = folder
        for job in jobs:
            if job.record.id.startswith(name) or job.record.id in ids:
                matches.setdefault(job.record.id, job.folder)
    if len(matches) > 1:
        raise UsageError(
            f"'{name}' begins the ids of {len(matches)} runs: {listing(matches.values(), 4)}. "
            "Give more of the id."
        )
    if matches:
        return all_jobs_in(*matches.values())
    return _from_store(name, outputs, address, damaged)


def _from_store(name: str, outputs: Outputs, address: Address, damaged: list[Path]) -> list[StoredJob]:
    """A run that only the store has, such as a colleague's. It may also be one of the `damaged`."""
    problem = f"There is no run '{name}' in {outputs.root} or in MLflow."
    cure = "Give a run_id from results.csv, the beginning of one, or an output folder."
    try:
        jobs = _fetched(name, outputs, address)
    except UsageError:
        raise
    except Exception as error:
        jobs = []
        problem = f"There is no run '{name}' in {outputs.root}, and MLflow at {address} could not be asked:"
        cure = reason(error)
    if not jobs:
        if damaged:
            cure += f" It may be one that cannot be read: {DamageError.of(damaged)}"
        raise UsageError(f"{problem} {cure}")
    for job in jobs:
        home = outputs.sweep_folder(job.record.sweep)
        own = [home / job_place(job.record.position) / RECORD, home / RECORD]
        if lost := [path for path in own if path in damaged]:
            raise DamageError(f"{DamageError.of(lost)} MLflow's copy of the job is now in {job.folder}.")
    return jobs


def _fetched(name: str, outputs: Outputs, address: Address) -> list[StoredJob]:
    if not re.fullmatch("[0-9a-f]{4,32}", name) or (address.database and not address.database.exists()):
        return []
    from prexp.tracking.database import open_store

    with environment_kept():
        client = open_store(address)
        runs = list(islice(search_runs(client, f"attributes.run_id LIKE '{name}%'"), 2))
        if len(runs) != 1 or "prexp.kind" not in runs[0].data.tags:
            return []
        if runs[0].data.tags["prexp.kind"] == "sweep":
            sweep = re.sub(r"[^\w-]", "", runs[0].data.tags["prexp.sweep"])
            # Its jobs may be in several experiments.
            runs = list(search_runs(client, f"tags.`prexp.sweep` = '{sweep}' and tags.`prexp.kind` = 'job'"))
        jobs = [_downloaded(client, run, outputs) for run in runs]
    return sorted(jobs, key=lambda job: job.record.position)


def _downloaded(client: "MlflowClient", run: "Run", outputs: Outputs) -> StoredJob:
    folder = outputs.root / ".fetched" / re.sub(r"\W", "", run.info.run_id)
    folder.mkdir(parents=True, exist_ok=True)
    for file in client.list_artifacts(run.info.run_id):
        if file.path in (RECORD, PREDICTIONS, SCORES):
            client.download_artifacts(run.info.run_id, file.path, str(folder))
    if not (jobs := survey(folder)[0]):
        raise DamageError(
            f"The {RECORD} of run {run.info.run_id} is missing or damaged in MLflow. "
            "Use the job's folder in the study that ran it."
        )
    return jobs[0]
