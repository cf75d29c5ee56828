"""The outputs folder: a folder for each invocation, and in it one for each job. It may be moved or copied."""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from prexp.core.errors import UsageError
from prexp.core.record import FORMAT, JobRecord, SweepRecord

RECORD, PREDICTIONS, JOBS = "record.json", "predictions.parquet", "jobs"
_ELSEWHERE = ".elsewhere"


def new_sweep_id() -> str:
    return f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{secrets.token_hex(3)}"


def write_whole(path: Path, content: bytes) -> None:
    """The file is never seen half written."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """The folder appears with all its files, or not at all."""
    draft = folder.with_name(f".{folder.name}.{os.getpid()}")
    try:
        draft.mkdir(parents=True)
        for name, content in files.items():
            (draft / name).write_bytes(content)
        draft.rename(folder)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read_record(folder: Path) -> JobRecord | SweepRecord | None:
    """None where there is none, or a crash of the machine has damaged it."""
    try:
        fields = json.loads((folder / RECORD).read_bytes())
        if fields["format"] <= FORMAT:
            return (JobRecord if "position" in fields else SweepRecord).model_validate(fields)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    raise UsageError(
        f"{folder} has record format {fields['format']}, from a newer prexp. Upgrade prexp to read it."
    )


@dataclass(frozen=True)
class StoredJob:
    record: JobRecord
    folder: Path


def jobs_in(folder: Path) -> list[StoredJob]:
    """Those of a sweep's folder, or the one of a job's."""
    folders = [folder, *sorted((folder / JOBS).glob("[0-9]*"), key=lambda path: (len(path.name), path.name))]
    return [StoredJob(record, one) for one in folders if isinstance(record := read_record(one), JobRecord)]


@dataclass(frozen=True)
class Outputs:
    root: Path

    @classmethod
    def here(cls) -> "Outputs":
        return cls(Path.cwd() / "outputs")

    def sweep_folder(self, sweep: str) -> Path:
        pointer = self.root / _ELSEWHERE / sweep
        return self.root.parent / pointer.read_text("utf-8") if pointer.is_file() else self.root / sweep

    def sweeps(self) -> list[tuple[SweepRecord, Path]]:
        """The latest first."""
        names = {path.name for path in (*self.root.glob("[!.]*"), *(self.root / _ELSEWHERE).glob("[!.]*"))}
        found = {folder: read_record(folder) for folder in map(self.sweep_folder, sorted(names))}
        sweeps = [(record, folder) for folder, record in found.items() if isinstance(record, SweepRecord)]
        return sorted(sweeps, key=lambda pair: pair[0].started, reverse=True)

    def jobs(self) -> Iterator[StoredJob]:
        for _, folder in self.sweeps():
            yield from jobs_in(folder)

    def claim(self, sweep: str, wanted: Path | None) -> Path:
        """Makes the invocation's folder. What an earlier one left in `wanted` moves to its usual place."""
        folder = self.root / sweep if wanted is None else wanted
        folder.mkdir(parents=True, exist_ok=True)
        if wanted is not None:
            self._vacate(folder)
            study = self.root.parent
            (self.root / _ELSEWHERE).mkdir(parents=True, exist_ok=True)
            place = folder.relative_to(study) if folder.is_relative_to(study) else folder
            write_whole(self.root / _ELSEWHERE / sweep, str(place).encode())
        return folder

    def _vacate(self, folder: Path) -> None:
        earlier = read_record(folder)
        if not isinstance(earlier, SweepRecord):
            if taken := [
                name for name in (RECORD, JOBS, "results.csv", "report.html") if (folder / name).exists()
            ]:
                raise UsageError(
                    f"{folder / taken[0]} is not from a run of prexp. Choose another output folder."
                )
            return
        if earlier.status == "KILLED" and _is_running(earlier):
            raise UsageError(
                f"Another run is writing to {folder}. Wait for it, or choose another output folder."
            )
        home = self.root / earlier.sweep
        home.mkdir(parents=True, exist_ok=True)
        for name in (JOBS, "hydra", *earlier.files, RECORD):
            if (folder / name).exists():
                shutil.move(folder / name, home / name)
        (self.root / _ELSEWHERE / earlier.sweep).unlink(missing_ok=True)


def _is_running(sweep: SweepRecord) -> bool:
    import psutil

    try:
        owner = psutil.Process(sweep.process)
        return (
            not sweep.ended
            and owner.create_time() * 1000 <= sweep.started + 2000
            and owner.status() != "zombie"
        )
    except psutil.Error:
        return False
