"""Finds the jobs that an earlier invocation has finished."""

from collections.abc import Sequence

from prexp.core.record import JobRecord
from prexp.runner.finishing import Outcome
from prexp.store import provenance
from prexp.store.outputs import PREDICTIONS, Outputs, StoredJob


def finished_before(planned: Sequence[JobRecord], outputs: Outputs) -> dict[int, Outcome]:
    """By position. They are read now, since claiming a named folder may move them."""
    wanted: dict[str, list[JobRecord]] = {}
    for record in planned:
        if provenance.UNKNOWN not in record.versions.values():
            wanted.setdefault(record.identity + record.experiment, []).append(record)
    found, seen = {}, set()
    for job in outputs.jobs() if wanted else ():
        waiting = wanted.get(job.record.identity + job.record.experiment)
        if waiting and job.record.id not in seen and (job.folder / PREDICTIONS).exists():
            record = waiting.pop(0)
            found[record.position] = _reused(record, job)
            seen.add(job.record.id)
            if not any(wanted.values()):
                break
    return found


def _reused(planned: JobRecord, job: StoredJob) -> Outcome:
    """The copy keeps its id, and so its one run in MLflow."""
    own = {name: getattr(planned, name) for name in ("sweep", "position", "name", "varied")}
    files = {path.name: path.read_bytes() for path in job.folder.iterdir() if path.is_file()}
    return Outcome(job.record.model_copy(update=own), files)
