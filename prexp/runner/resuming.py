"""Finds the jobs that an earlier invocation has finished."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from prexp.core.record import JobRecord
from prexp.reports.files import named
from prexp.runner.finishing import Outcome
from prexp.store import provenance
from prexp.store.outputs import Content, Outputs, StoredJob, jobs_in
from prexp.store.predictions import damaged_predictions


@dataclass(frozen=True)
class _EarlierFile:
    """A path that is worked out when it is used, since claiming a named folder moves what was in it."""

    outputs: Outputs
    sweep: str
    place: Path

    def __fspath__(self) -> str:
        return str(self.outputs.sweep_folder(self.sweep) / self.place)


def finished_before(planned: Sequence[JobRecord], outputs: Outputs) -> dict[int, Outcome]:
    """By position. A job whose record or predictions cannot be read is not among them, and so is redone."""
    wanted: dict[tuple[str, str], list[JobRecord]] = {}
    for record in planned:
        if provenance.UNKNOWN not in record.versions.values() and not record.objects:
            wanted.setdefault((record.identity, record.experiment), []).append(record)
    found: dict[int, Outcome] = {}
    seen = set()
    for sweep, folder in outputs.sweep_folders().items() if wanted else ():
        for job in jobs_in(folder):
            waiting = wanted.get((job.record.identity, job.record.experiment))
            if waiting and job.record.id not in seen and _is_whole(job):
                record = waiting.pop(0)
                found[record.position] = _reused(record, job, outputs, sweep)
                seen.add(job.record.id)
        if not any(wanted.values()):
            break
    return found


def _is_whole(job: StoredJob) -> bool:
    return job.record.status == "FINISHED" and not damaged_predictions([job])


def _reused(planned: JobRecord, job: StoredJob, outputs: Outputs, sweep: str) -> Outcome:
    """The copy keeps its id, and so its one run in MLflow. Its files are read only to get a new name."""
    own = {name: getattr(planned, name) for name in ("sweep", "position", "name", "varied")}
    folder = outputs.sweep_folder(sweep)
    files: dict[str, Content] = {
        path.name: _EarlierFile(outputs, sweep, path.relative_to(folder))
        for path in job.folder.iterdir()
        if path.is_file()
    }
    if planned.name != job.record.name:
        files |= {path.name: named(path.read_bytes(), planned.name) for path in job.folder.glob("*.png")}
    return Outcome(job.record.model_copy(update=own), files)
