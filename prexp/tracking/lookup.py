"""Finds the jobs that a user means by a run id, a prefix of one, a sweep's id or a folder."""

import re
from pathlib import Path

from prexp.core.errors import UsageError, listing, reason
from prexp.store.outputs import PREDICTIONS, RECORD, Outputs, StoredJob, jobs_in
from prexp.tracking.address import Address
from prexp.tracking.outbox import receipts


def latest_sweep(outputs: Outputs) -> list[StoredJob]:
    """The latest with several jobs, else the latest run."""
    sweeps = sorted(outputs.sweeps(), key=lambda pair: pair[0].jobs == 1)
    if jobs := next(filter(None, (jobs_in(folder) for _, folder in sweeps)), None):
        return jobs
    raise UsageError(f"There is no run in {outputs.root}. Go to the study's folder, or run a sweep first.")


def find_jobs(name: str, outputs: Outputs, address: Address) -> list[StoredJob]:
    if (path := Path(name).expanduser()).exists() and (
        jobs := jobs_in(path if path.is_dir() else path.parent)
    ):
        return jobs
    ids = {record_id for run_id, record_id in receipts(outputs).items() if run_id.startswith(name)}
    matches = {}
    for sweep, folder in reversed(outputs.sweeps()):
        jobs = jobs_in(folder)
        if jobs and (sweep.sweep.startswith(name) or sweep.id.startswith(name) or sweep.id in ids):
            matches[sweep.sweep] = jobs
        matches |= {
            job.record.id: [job] for job in jobs if job.record.id.startswith(name) or job.record.id in ids
        }
    if len(matches) > 1:
        names = listing(
            (f"'{jobs[0].record.name}' in {jobs[0].record.sweep}" for jobs in matches.values()), 4
        )
        raise UsageError(f"'{name}' begins the ids of {len(matches)} runs: {names}. Give more of the id.")
    if found := next(iter(matches.values()), None) or _fetched(name, outputs, address):
        return found
    raise UsageError(
        f"There is no run '{name}' in {outputs.root} or in MLflow. Give a run_id from results.csv, "
        "the beginning of one, or an output folder."
    )


def _fetched(name: str, outputs: Outputs, address: Address) -> list[StoredJob]:
    """A run that only the store has, such as a colleague's."""
    if not re.fullmatch("[0-9a-f]{4,32}", name) or (address.database and not address.database.exists()):
        return []
    from prexp.tracking.database import open_store

    try:
        client = open_store(address)
        everywhere = [experiment.experiment_id for experiment in client.search_experiments()]
        runs = client.search_runs(everywhere, f"attributes.run_id LIKE '{name}%'", max_results=2)
        if len(runs) != 1 or "prexp.kind" not in runs[0].data.tags:
            return []
        if runs[0].data.tags["prexp.kind"] == "sweep":
            sweep = re.sub(r"[^\w-]", "", runs[0].data.tags["prexp.sweep"])
            of_sweep = f"tags.`prexp.sweep` = '{sweep}' and tags.`prexp.kind` = 'job'"
            runs = client.search_runs([runs[0].info.experiment_id], of_sweep, max_results=10_000)
        jobs = []
        for run in runs:
            folder = outputs.root / ".fetched" / re.sub(r"\W", "", run.info.run_id)
            folder.mkdir(parents=True, exist_ok=True)
            for file in (PREDICTIONS, RECORD)[run.info.status != "FINISHED" :]:
                client.download_artifacts(run.info.run_id, file, str(folder))
            jobs += jobs_in(folder)
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(
            f"There is no run '{name}' in {outputs.root}, "
            f"and MLflow at {address} could not be asked: {reason(error)}"
        ) from error
    return sorted(jobs, key=lambda job: job.record.position)
