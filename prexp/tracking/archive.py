"""Where one invocation keeps what it finishes."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from prexp.core.record import JobRecord, SweepRecord
from prexp.store.outputs import (
    JOBS,
    RECORD,
    SCORES,
    Content,
    StoredJob,
    job_place,
    write_folder,
    write_whole,
)
from prexp.store.sharing import file_holding
from prexp.tracking.outbox import Outbox


@dataclass(frozen=True)
class Archive:
    """An invocation's folder, and the outbox of its store, if it has one."""

    folder: Path
    outbox: Outbox | None

    def keep(self, record: JobRecord, files: Mapping[str, Content]) -> StoredJob:
        """Writes a job's folder."""
        place = job_place(record.position)
        if isinstance(scores := files.get(SCORES), bytes):
            pattern = f"{JOBS}/[0-9]*/{SCORES}"
            earlier = chain(self.folder.glob(pattern), self.folder.parent.glob(f"*/{pattern}"))
            files = {**files, SCORES: file_holding(scores, earlier) or scores}
        # Queued first, so that no crash leaves a finished job that nobody will send.
        if self.outbox and not self.outbox.knows(record.id):
            self.outbox.add(record.id, record.sweep, place)
        write_folder(self.folder / place, {**files, RECORD: record.model_dump_json().encode()})
        return StoredJob(record, self.folder / place)

    def keep_summary(self, record: SweepRecord, files: Mapping[str, bytes], mirrored: bool = False) -> None:
        """Writes the sweep's own files. `mirrored`: the sweep gets a run in MLflow."""
        for name, content in files.items():
            write_whole(self.folder / name, content)
        record.files = sorted({*record.files, *files})
        write_whole(self.folder / RECORD, record.model_dump_json().encode())
        if self.outbox and mirrored:
            self.outbox.add(record.id, record.sweep)
