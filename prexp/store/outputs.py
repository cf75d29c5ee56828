"""The outputs folder: a folder for each invocation, and in it one for each job. It may be moved or copied."""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from prexp.core.errors import UsageError
from prexp.core.record import FORMAT, JobRecord, SweepRecord
from prexp.store.migrations import migrated
from prexp.store.sharing import link_or_copy

RECORD = "record.json"
PREDICTIONS = "predictions.parquet"
SCORES = "scores.parquet"  # where they are too many for PREDICTIONS. Equal ones are one file on disk
JOBS = "jobs"
TRACEBACK = "traceback.txt"
_ELSEWHERE = ".elsewhere"

# A file's bytes, or a file that is already on disk.
Content = bytes | os.PathLike[str]


def new_sweep_id() -> str:
    """The time, and a random part."""
    return f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{secrets.token_hex(3)}"


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A name that no other process or thread has. What is written there then takes the path's place."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


def write_whole(path: Path, content: bytes) -> None:
    """The file is never seen half written."""
    with _draft_of(path) as draft:
        draft.write_bytes(content)


def write_folder(folder: Path, files: Mapping[str, Content]) -> None:
    """The folder appears with all its files, or not at all."""
    with _draft_of(folder) as draft:
        draft.mkdir(parents=True)
        for name, content in files.items():
            if isinstance(content, bytes):
                (draft / name).write_bytes(content)
            elif name == SCORES:
                link_or_copy(Path(content), draft / name)
            else:
                shutil.copyfile(content, draft / name)


def read_record(folder: Path) -> JobRecord | SweepRecord | None:
    """In today's format. None where it is missing or damaged, which `prexp.store.damage` reports."""
    try:
        fields = json.loads((folder / RECORD).read_bytes())
        if fields["format"] <= FORMAT:
            kind = JobRecord if "position" in fields else SweepRecord
            return kind.model_validate(migrated(fields))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
    raise UsageError(
        f"{folder} has record format {fields['format']}, from a newer prexp. Upgrade prexp to read it."
    )


@dataclass(frozen=True)
class StoredJob:
    """A job's record, and the folder with its files."""

    record: JobRecord
    folder: Path


def job_place(position: int) -> str:
    """A job's folder within its sweep's."""
    return f"{JOBS}/{position:03d}"


def job_folders(sweep_folder: Path) -> list[Path]:
    """In the order of the jobs."""
    folders = [path for path in (sweep_folder / JOBS).glob("[0-9]*") if path.name.isdecimal()]
    return sorted(folders, key=lambda path: int(path.name))


def jobs_in(folder: Path) -> list[StoredJob]:
    """Those of a sweep's folder whose records can be read, or the one of a job's."""
    folders = [folder, *job_folders(folder)]
    return [StoredJob(record, one) for one in folders if isinstance(record := read_record(one), JobRecord)]


@dataclass(frozen=True)
class Outputs:
    """A study's outputs/."""

    root: Path

    @classmethod
    def here(cls) -> "Outputs":
        """That of the working directory."""
        return cls(Path.cwd() / "outputs")

    def sweep_folder(self, sweep: str) -> Path:
        """Where the sweep with this id is now."""
        pointer = self.root / _ELSEWHERE / sweep
        return self.root.parent / pointer.read_text("utf-8") if pointer.is_file() else self.root / sweep

    def sweep_folders(self) -> dict[str, Path]:
        """By id, the latest first. Those whose own record is damaged are among them."""
        names = {path.name for path in (*self.root.glob("[!.]*"), *(self.root / _ELSEWHERE).glob("[!.]*"))}
        found: dict[Path, str] = {}
        for name in sorted(names, reverse=True):
            folder = self.sweep_folder(name)
            if (folder / RECORD).exists() or job_folders(folder):
                found.setdefault(folder, name)
        return {name: folder for folder, name in found.items()}

    def sweeps(self) -> list[tuple[SweepRecord, Path]]:
        """Those whose records can be read, the latest first."""
        found = {folder: read_record(folder) for folder in self.sweep_folders().values()}
        sweeps = [(record, folder) for folder, record in found.items() if isinstance(record, SweepRecord)]
        return sorted(sweeps, key=lambda pair: pair[0].started, reverse=True)

    def jobs(self) -> Iterator[StoredJob]:
        """All whose records can be read."""
        for folder in self.sweep_folders().values():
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
            for name in (RECORD, JOBS, "results.csv", "report.html"):
                if (folder / name).exists():
                    raise UsageError(
                        f"{folder / name} is not from a run of prexp, or that run's {RECORD} is missing "
                        "or damaged. Choose another output folder."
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
