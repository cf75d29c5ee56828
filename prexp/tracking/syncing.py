"""Brings a store up to date with the records on disk."""

from pathlib import Path
from typing import Any

from filelock import FileLock

from prexp.core.errors import PrexpError
from prexp.core.record import Record
from prexp.store.outputs import Outputs, StoredJob, jobs_in
from prexp.tracking.address import Address
from prexp.tracking.outbox import Outbox
from prexp.tracking.sender import Sender


def connected(address: Address, outputs: Outputs) -> Sender:
    """With whatever was waiting sent."""
    sender = Sender(address, Outbox(outputs, address.key))
    sender.drain()
    _check(sender)
    return sender


def sync(address: Address, outputs: Outputs, everything: bool) -> int:
    """Sends the runs that were meant for the store, or all runs, and gives how many it lacked."""
    outbox = Outbox(outputs, address.key)
    waiting = set(outbox.waiting())
    sender = connected(address, outputs)
    missing = {record_id for record_id in waiting if outbox.run_id(record_id)}
    held = _held(sender.client)
    for sweep, folder in reversed(outputs.sweeps()):
        jobs = [job for job in jobs_in(folder) if everything or outbox.knows(job.record.id)]
        entries: list[tuple[Record, Path]] = [(job.record, job.folder) for job in jobs]
        if outbox.knows(sweep.id) or (everything and sweep.ended and len(jobs) > 1):
            entries.append((sweep, folder))
        for record, place in entries:
            if record.id not in held and record.id not in missing:
                missing.add(record.id)
                outbox.add(record.id, sweep.sweep, place.relative_to(folder).as_posix(), "sending")
    sender.drain()
    _check(sender)
    return len(missing)


def run_in_store(address: Address, outputs: Outputs, job: StoredJob) -> tuple[Any, str]:
    """A client, and the job's run, which is made if the store lacks it."""
    from prexp.tracking.runs import send

    sender, record = connected(address, outputs), job.record
    sender.outbox.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(sender.outbox.folder / "lock"):
        local = address.database is not None
        run_id = send(sender.client, sender.experiment(record.experiment), record, job.folder, True, local)
        sender.outbox.mark_sent(record.id, run_id)
    return sender.client, run_id


def _held(client: Any) -> set[str]:
    """The records that have a whole run. One that a user has deleted counts, so that it stays deleted."""
    from mlflow.entities import ViewType

    experiments = [one.experiment_id for one in client.search_experiments(ViewType.ALL)]
    held, page = set(), None
    while True:
        query = "tags.`prexp.id` != '' and attributes.status != 'RUNNING'"
        runs = client.search_runs(experiments, query, ViewType.ALL, page_token=page)
        held |= {run.data.tags["prexp.id"] for run in runs}
        if not (page := runs.token):
            return held


def _check(sender: Sender) -> None:
    if sender.problem:
        raise PrexpError(
            f"MLflow at {sender.address} is not available: {sender.problem}. Nothing is lost; try again."
        )
