"""Brings a store up to date with the records on disk."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from prexp.core.errors import PrexpError, counted
from prexp.core.record import Record, SweepRecord
from prexp.store.outputs import Outputs, StoredJob, jobs_in, read_record
from prexp.tracking.address import Address
from prexp.tracking.outbox import Outbox
from prexp.tracking.searching import search_runs
from prexp.tracking.sender import Sender
from prexp.tracking.writers import Writer

if TYPE_CHECKING:
    from mlflow import MlflowClient


def connected(address: Address, outputs: Outputs) -> Writer:
    """The store, with whatever was waiting sent."""
    return _drained(Sender(address, Outbox(outputs, address.key)))


def sync(address: Address, outputs: Outputs, everything: bool, damaged: Collection[Path] = ()) -> int:
    """Sends the runs that were meant for the store, or all runs, and gives how many it sent.

    The jobs in the `damaged` folders are left out: it is for the caller to name them.
    """
    outbox = Outbox(outputs, address.key)
    sender = Sender(address, outbox)
    waiting = set(outbox.waiting())
    left_out = {record_id for record_id in waiting if outbox.folder_of(record_id) in damaged}
    sender.held_back = dict.fromkeys(left_out, "")
    held = _held(_drained(sender).client)
    for sweep, folder in reversed(outputs.sweep_folders().items()):
        for record, place in _meant_for(outbox, folder, everything):
            if record.id not in held and place not in damaged:
                waiting.add(record.id)
                left_out.discard(record.id)
                if outbox.folder_of(record.id) != place:
                    sender.held_back.pop(record.id, None)
                    outbox.add(record.id, sweep, place.relative_to(folder).as_posix(), "sending")
    _drained(sender)
    sent = [record_id for record_id in waiting - set(outbox.waiting()) if outbox.run_id(record_id)]
    if refused := [why for record_id, why in sender.held_back.items() if record_id not in left_out]:
        raise PrexpError(
            f"Sent {counted(len(sent), 'run')} to {address}, which lacks {len(refused)} more: {refused[0]}. "
            "Nothing is lost; try again."
        )
    return len(sent)


def _meant_for(outbox: Outbox, folder: Path, everything: bool) -> list[tuple[Record, Path]]:
    """The records of a sweep that belong in the store, with their folders."""
    jobs = [job for job in jobs_in(folder) if everything or outbox.knows(job.record.id)]
    entries: list[tuple[Record, Path]] = [(job.record, job.folder) for job in jobs]
    sweep = read_record(folder)
    if isinstance(sweep, SweepRecord):
        has_own_run = bool(sweep.ended) and len(jobs) > 1
        if outbox.knows(sweep.id) or (everything and has_own_run):
            entries.append((sweep, folder))
    return entries


def run_in_store(address: Address, outputs: Outputs, job: StoredJob) -> tuple["MlflowClient", str]:
    """A client, and the job's run, which is made if the store lacks it."""
    sender = Sender(address, Outbox(outputs, address.key))
    writer = _drained(sender)
    client = writer.client
    sender.outbox.folder.mkdir(parents=True, exist_ok=True)
    with sender.lock():
        for run in search_runs(client, f"tags.`prexp.id` = '{job.record.id}'"):
            if run.info.status != "RUNNING":
                return client, run.info.run_id
        return client, sender.send(writer, [(job.record, job.folder)], are_waiting=False)[0]


def _held(client: "MlflowClient") -> set[str]:
    """The records that have a whole run. One that a user has deleted counts, so that it stays deleted."""
    query = "tags.`prexp.id` != '' and attributes.status != 'RUNNING'"
    return {run.data.tags["prexp.id"] for run in search_runs(client, query, deleted_too=True)}


def _drained(sender: Sender) -> Writer:
    sender.drain()
    if sender.writer is None:
        raise PrexpError(
            f"MLflow at {sender.address} is not available: {sender.problem}. Nothing is lost; try again."
        )
    return sender.writer
