"""Where one invocation keeps what it finishes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from prexp.core.record import JobRecord, SweepRecord
from prexp.store.outputs import JOBS, RECORD, StoredJob, write_folder, write_whole
from prexp.tracking.outbox import Outbox


@dataclass(frozen=True)
class Archive:
    folder: Path
    outbox: Outbox | None

    def keep(self, record: JobRecord, files: Mapping[str, bytes]) -> StoredJob:
        place = f"{JOBS}/{record.position:03d}"
        # Queued first, so that no crash leaves a finished job that nobody will send.
        if self.outbox and not self.outbox.knows(record.id):
            self.outbox.add(record.id, record.sweep, place)
        write_folder(self.folder / place, {**files, RECORD: record.model_dump_json().encode()})
        return StoredJob(record, self.folder / place)

    def keep_summary(self, record: SweepRecord, files: Mapping[str, bytes], mirrored: bool = False) -> None:
        for name, content in files.items():
            write_whole(self.folder / name, content)
        record.files = sorted({*record.files, *files})
        write_whole(self.folder / RECORD, record.model_dump_json().encode())
        if self.outbox and mirrored:
            self.outbox.add(record.id, record.sweep)
