"""Each job's `hydra.runtime.output_dir`: the folder for what the user's own code writes."""

import filecmp
import os
from collections.abc import Sequence
from pathlib import Path, PurePath

from prexp.config.hydra_jobs import USUAL_SUBDIR, HydraJob
from prexp.core.errors import UsageError
from prexp.core.record import JobRecord
from prexp.store.outputs import JOBS, Outputs, StoredJob, read_record


class OutputDirs:
    """A job's own folder appears whole when the job ends, so nothing may be written there before."""

    def __init__(self, jobs: Sequence[HydraJob], has_callbacks: bool) -> None:
        self._subdirs = [job.subdir() for job in jobs]
        self._is_named = [
            job.occasion.multirun and job.composed.hydra["sweep"]["subdir"] != USUAL_SUBDIR for job in jobs
        ]
        self._is_used = [has_callbacks or "runtime.output_dir" in repr(job.config) for job in jobs]
        if any(self._is_named):
            _check(self._subdirs)

    def prepare(self, folder: Path, position: int) -> Path:
        """`folder` is the invocation's. The job's output_dir is made only where something may use it."""
        output_dir = folder / self._subdirs[position]
        if self._is_named[position]:
            _unlink_earlier_job(output_dir)  # or a file written there would change that job's own
        if self._is_used[position]:
            output_dir.mkdir(parents=True, exist_ok=True)
        return output_dir

    def link(self, folder: Path, job: StoredJob) -> None:
        """Where `hydra.sweep.subdir` is set, shows the job's files there too."""
        if not self._is_named[job.record.position]:
            return
        output_dir = self.prepare(folder, job.record.position)
        output_dir.mkdir(parents=True, exist_ok=True)
        for file in job.folder.iterdir():
            # A hard link stays right when a later sweep in the same folder moves this one's jobs away.
            if file.is_file() and not (output_dir / file.name).exists():
                (output_dir / file.name).hardlink_to(file)


def _check(subdirs: Sequence[str]) -> None:
    taken = set()
    for subdir in subdirs:
        path = PurePath(os.path.normpath(subdir))
        if path.is_absolute() or not path.parts or path.parts[0] in ("..", JOBS):
            raise UsageError(
                f"hydra.sweep.subdir gives '{subdir}'. It must name a folder inside the sweep's, "
                f"other than {JOBS}/."
            )
        if path in taken:
            raise UsageError(
                f"hydra.sweep.subdir gives '{subdir}' for several jobs. "
                "Add ${hydra.job.num} or ${hydra.job.override_dirname} to it."
            )
        taken.add(path)


def _unlink_earlier_job(output_dir: Path) -> None:
    """Its files stay in its own sweep's folder."""
    record = read_record(output_dir)
    if not isinstance(record, JobRecord):
        return
    home = Outputs.here().sweep_folder(record.sweep) / JOBS / f"{record.position:03d}"
    if not home.is_dir():
        raise UsageError(
            f"{output_dir} holds the only copy of an earlier job. Move it, and run with resume=true."
        )
    for original in home.iterdir():
        link = output_dir / original.name
        if link.is_file() and filecmp.cmp(link, original):
            link.unlink()
