"""Finds the records that a power cut, a full disk or a careless copy has lost, so that they can be named."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from prexp.core.errors import UsageError, listing
from prexp.core.record import JobRecord, SweepRecord
from prexp.store.outputs import (
    JOBS,
    PREDICTIONS,
    RECORD,
    SCORES,
    StoredJob,
    job_folders,
    job_place,
    read_record,
)

_PARQUET_END = b"PAR1"


class DamageError(UsageError):
    """Stored files are missing or damaged."""

    @classmethod
    def of(cls, paths: Sequence[Path]) -> Self:
        """With the message that names them."""
        verb = "is" if len(paths) == 1 else "are"
        return cls(
            f"{listing(paths)} {verb} missing or damaged. Restore from MLflow or a backup, or run the same "
            "command again with resume=true. The other jobs can still be named by their folders."
        )


def survey(folder: Path) -> tuple[list[StoredJob], list[Path]]:
    """The jobs in a sweep's or a job's folder, and the records that should be there and cannot be read."""
    own = read_record(folder)
    if isinstance(own, JobRecord):
        return [StoredJob(own, folder)], []
    expected = job_folders(folder)
    damaged = []
    if own is None and (expected or (folder / RECORD).exists() or folder.resolve().parent.name == JOBS):
        damaged.append(folder / RECORD)
    if isinstance(own, SweepRecord) and own.status != "KILLED":
        expected = [folder / job_place(position) for position in range(own.jobs)]
    jobs = []
    for place in expected:
        if isinstance(record := read_record(place), JobRecord):
            jobs.append(StoredJob(record, place))
        else:
            damaged.append(place / RECORD)
    return jobs, damaged


def all_jobs_in(folder: Path) -> list[StoredJob]:
    """Those of a sweep's or a job's folder. If one cannot be read, that is an error."""
    jobs, damaged = survey(folder)
    if damaged:
        raise DamageError.of(damaged)
    return jobs


def is_cut_short(record: JobRecord | SweepRecord, folder: Path) -> bool:
    """A glance at the end of a finished job's Parquet files, for a process that has no PyArrow loaded."""
    if isinstance(record, SweepRecord) or record.status != "FINISHED":
        return False
    try:
        for path in (folder / PREDICTIONS, *folder.glob(SCORES)):
            with path.open("rb") as file:
                file.seek(-len(_PARQUET_END), os.SEEK_END)
                if file.read() != _PARQUET_END:
                    return True
    except OSError:
        return True
    return False
