"""Which page of the UI `prexp ui` links to."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from prexp.core.errors import UsageError
from prexp.core.record import SweepRecord
from prexp.store.outputs import Outputs, StoredJob, jobs_in, read_record
from prexp.tracking import internals
from prexp.tracking.address import Address
from prexp.tracking.lookup import find_jobs
from prexp.tracking.outbox import Outbox
from prexp.tracking.pages import jobs_page
from prexp.tracking.searching import search_runs
from prexp.tracking.syncing import connected

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo

    from prexp.tracking.writers import Writer


class Visit(NamedTuple):
    """What is shown, in words, and its pages."""

    title: str
    page: str
    verdict_page: str | None = None


def visit_to(name: str | None, address: Address, outputs: Outputs) -> Visit:
    """The sweep or job that the name means. By default the latest sweep, else the latest run, else all."""
    writer = connected(address, outputs)
    if name:
        if found := _visit(writer, find_jobs(name, outputs, address), outputs):
            return found
        raise UsageError(
            f"MLflow at {address} has no run of '{name}', or they are deleted. "
            "Give the tracking.uri that it ran with, or send it there with prexp sync --all."
        )
    for folder in _sent_sweeps(Outbox(outputs, address.key)):
        if found := _visit(writer, jobs_in(folder), outputs):
            return found
    usual = writer.client.get_experiment_by_name("prexp")
    return Visit("The runs", internals.View("").plain_page([usual.experiment_id if usual else "0"]))


def _sent_sweeps(outbox: Outbox) -> Iterator[Path]:
    """Those with several jobs come first, and among them the latest."""
    for _, folder in sorted(outbox.outputs.sweeps(), key=lambda pair: pair[0].jobs == 1):
        if any(outbox.run_id(job.record.id) for job in jobs_in(folder)):
            yield folder


def _visit(writer: "Writer", jobs: Sequence[StoredJob], outputs: Outputs) -> Visit | None:
    sweep_id = jobs[0].record.sweep
    runs = _runs_of(writer.client, sweep_id, jobs)
    if not (sent := [job for job in jobs if job.record.id in runs]):
        return None
    stored = read_record(outputs.sweep_folder(sweep_id))
    sweep = stored if isinstance(stored, SweepRecord) else None
    experiments = sorted({runs[job.record.id].experiment_id for job in sent})
    run_ids = {record_id: run.run_id for record_id, run in runs.items()}
    page = jobs_page(writer, experiments, sent, run_ids, sweep)
    if len(sent) == 1:
        return Visit(f"The run {run_ids[sent[0].record.id][:8]}", page)
    own = runs.get("sweep")
    return Visit(f"The jobs of {sweep_id}", page, own and internals.run_page(own.experiment_id, own.run_id))


def _runs_of(client: "MlflowClient", sweep_id: str, jobs: Sequence[StoredJob]) -> dict[str, "RunInfo"]:
    """Those that are not deleted: each job's under its id, and the sweep's own under `sweep`."""
    found = {}
    for run in search_runs(client, f"tags.`prexp.sweep` = {sweep_id!r}"):
        tags = run.data.tags
        found["sweep" if tags.get("prexp.kind") == "sweep" else tags.get("prexp.id")] = run.info
    for job in jobs:
        if job.record.id not in found:  # a resumed job's run is in an earlier sweep
            for run in search_runs(client, f"tags.`prexp.id` = {job.record.id!r}"):
                found[job.record.id] = run.info
    return found
