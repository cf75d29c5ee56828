"""Opens and compares the results of earlier runs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from prexp.core.errors import UsageError
from prexp.results.result import Result
from prexp.results.sweep import Sweep
from prexp.runner.stores import configured_store
from prexp.runner.summarising import comparable, verdict_on
from prexp.store.outputs import JOBS, Outputs, StoredJob, job_folders, read_record
from prexp.tracking.lookup import find_jobs, latest_sweep
from prexp.tracking.outbox import receipts

Run: TypeAlias = str | os.PathLike[str] | Result | pd.DataFrame


def load(run_or_folder: Run | None = None) -> Result | Sweep:
    """Reopens a job as a Result, or several jobs as a Sweep. With no argument, the latest in outputs/.

    Give a run id, its beginning, a sweep's id, a folder, a Result, or a Sweep or some of its rows.

    >>> load("3f9c2a1b").figure("roc")  # doctest: +SKIP
    """
    jobs = _jobs_of(_latest_folder() if run_or_folder is None else run_or_folder)
    return opened(jobs, as_sweep=isinstance(run_or_folder, Sweep))


def opened(
    jobs: Sequence[StoredJob], names: Mapping[str, str] | None = None, as_sweep: bool = False
) -> Result | Sweep:
    """One job is a Result, unless `as_sweep`."""
    if len(jobs) > 1 or as_sweep:
        return _sweep_of(comparable(jobs), names=names)
    (job,) = jobs
    return Result(_run_ids(jobs).get(job.record.id, job.record.id), job.folder, job.record)


def compare(
    *runs: Run,
    metric: str | None = None,
    control: str | None = None,
    test: str | None = None,
    names: Mapping[str, str] | None = None,
) -> Sweep:
    """Ranks the jobs of these runs and sweeps together. With no runs, those of the latest sweep.

    Each run is named as for `load`. By default, each job is ranked by its own `metric.rank`, and tested
    against the best. `control` names another job to test against, and `test` may be "corrected_t".
    `names` gives methods and data sets your own names, as in {"knn k=5": "5-NN"}.

    >>> compare(first, second, metric="f1").verdict  # doctest: +SKIP
    """
    jobs = [job for run in runs for job in _jobs_of(run)] if runs else latest_sweep(Outputs.here())
    return _sweep_of(comparable(jobs, metric), metric, control, test, names)


def _latest_folder() -> Path:
    """Even if its record is damaged: that is for the user to hear of."""
    outputs = Outputs.here()
    folders = {name: folder for name, folder in outputs.sweep_folders().items() if job_folders(folder)}
    if not folders:
        raise UsageError(f"There is no run in {outputs.root}. Go to the study's folder, or name a folder.")

    def started(sweep_id: str) -> float:
        if record := read_record(folders[sweep_id]):
            return record.started / 1000
        return folders[sweep_id].stat().st_mtime

    return folders[max(folders, key=started)]


def _jobs_of(run: Run) -> list[StoredJob]:
    if isinstance(run, Result):
        return [run.stored_job()]
    if isinstance(run, Sweep):
        # Rows may have been dropped in place.
        kept = set(run["run_id"]) if "run_id" in run else {result.run_id for result in run.results}
        return _some([result.stored_job() for result in run.results if result.run_id in kept])
    if isinstance(run, pd.DataFrame) and "run_id" in run:
        return _some(_jobs_in_rows(run))
    if not isinstance(run, str | os.PathLike) or not os.fspath(run):
        raise UsageError(
            "Name each run by its id or its folder, or give a Result, a Sweep, or rows with a run_id. "
            f"For a list of runs, write compare(*runs). This is none of those: {run!r:.60}"
        )
    jobs = find_jobs(os.fspath(run), Outputs.here(), configured_store([]))
    # So that the result outlives a change of the working directory.
    return [replace(job, folder=job.folder.absolute()) for job in jobs]


def _jobs_in_rows(rows: pd.DataFrame) -> list[StoredJob]:
    """Where the rows still know their sweep's folder, it is read once for them all."""
    folder = rows.attrs.get("folder")
    jobs = _jobs_of(folder) if folder else []
    run_ids = _run_ids(jobs)
    known = {run_ids.get(job.record.id, job.record.id): [job] for job in jobs}
    return [job for run_id in rows["run_id"] for job in known.get(run_id) or _jobs_of(run_id)]


def _some(jobs: list[StoredJob]) -> list[StoredJob]:
    if not jobs:
        raise UsageError("This table has no rows, and so names no job. Select at least one.")
    return jobs


def _sweep_of(
    jobs: Sequence[StoredJob],
    metric: str | None = None,
    control: str | None = None,
    test: str | None = None,
    names: Mapping[str, str] | None = None,
) -> Sweep:
    folders = {job.folder.parent.parent if job.folder.parent.name == JOBS else None for job in jobs}
    folder = folders.pop() if len(folders) == 1 else None
    return Sweep.of(jobs, verdict_on(jobs, metric, control, test, names), _run_ids(jobs), folder, metric)


def _run_ids(jobs: Sequence[StoredJob]) -> dict[str, str]:
    """MLflow's id for each record, from the receipts of this study and of those that the jobs lie in."""
    here = Outputs.here().root
    roots = {parent for job in jobs for parent in job.folder.parents if parent.name == here.name}
    found: dict[str, str] = {}
    for root in sorted(roots | {here}):
        found |= {record_id: run_id for run_id, record_id in receipts(Outputs(root)).items()}
    return found
