"""Runs a plan's jobs as Hydra's keys ask: with their variables, between their callbacks, by a launcher."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from prexp.config import hydra_launchers
from prexp.config.hydra_callbacks import Callbacks
from prexp.config.hydra_jobs import HydraJob, job_environment
from prexp.config.named_code import study_importable
from prexp.core import secrets
from prexp.core.errors import UsageError, reason
from prexp.runner.finishing import Outcome
from prexp.runner.output_dirs import OutputDirs
from prexp.runner.plan import Plan
from prexp.runner.workers import run_jobs
from prexp.store.outputs import TRACEBACK, StoredJob
from prexp.tracking.archive import Archive


@dataclass
class Dispatcher:
    """A launcher's process gets a copy of it, and runs its one job in the same way."""

    plan: Plan
    archive: Archive
    callbacks: Callbacks
    output_dirs: OutputDirs
    variables: list[dict[str, str]]  # of each job
    known_secrets: dict[str, str] = field(default_factory=secrets.known)

    def groups(self, positions: Sequence[int]) -> list[list[int]]:
        """The jobs that may run together, and share their work."""
        if self.callbacks.prepare_jobs:
            return [[position] for position in positions]
        by_variables: dict[str, list[int]] = {}
        for position in positions:
            by_variables.setdefault(repr(self.variables[position]), []).append(position)
        return list(by_variables.values())

    def run(self, group: Sequence[int], runner: Callable[[Plan, Sequence[int]], None]) -> None:
        """`runner` runs the group's jobs, and hands each to `keep`."""
        with job_environment(self.variables[group[0]]):
            for position in group:
                self.begin(position)
            runner(self.plan, group)

    def begin(self, position: int) -> None:
        """Readies the job's output_dir, and tells the callbacks."""
        output_dir = self.output_dirs.prepare(self.archive.folder, position)
        self.callbacks.begin_job(position, output_dir, run_jobs)

    def keep(self, outcome: Outcome) -> StoredJob:
        """Writes the job's folder, with no secret in what its code has said, and tells the callbacks."""
        record, files = outcome.record, dict(outcome.files)
        record.error = record.error and secrets.redacted(record.error)
        record.warnings = {secrets.redacted(text): count for text, count in record.warnings.items()}
        record.alerts = list(map(secrets.redacted, record.alerts))
        if isinstance(traceback := files.get(TRACEBACK), bytes):
            files[TRACEBACK] = secrets.redacted(traceback.decode()).encode()
        job = self.archive.keep(record, files)
        self.output_dirs.link(self.archive.folder, job)
        self.callbacks.end_job(record)
        return job

    def launch(self, whole: HydraJob, positions: Sequence[int]) -> str:
        """Each job runs by itself, and writes its own folder. Gives what to say of one that did not."""
        problem = "The launcher did not run it to its end."
        folder = self.archive.folder / "hydra"
        try:
            hydra_launchers.launch(whole, folder, self._run_alone, positions)
        except UsageError:
            raise
        except Exception as error:
            problem += f" {reason(error)}"
        finally:
            _remove_pickles(folder)
        return problem

    def _run_alone(self, position: int) -> None:
        for secret, shown_as in self.known_secrets.items():
            secrets.remember(secret, shown_as)
        with study_importable():
            timeout = self.plan.jobs[position].config.timeout
            self.run([position], partial(run_jobs, keep=self.keep, workers=1, timeout=timeout))


def _remove_pickles(folder: Path) -> None:
    """submitit leaves them for each job, with all the data and what came from the environment."""
    for pattern in ("*_submitted.pkl", "*_result.pkl"):
        for pickled in folder.rglob(pattern):
            pickled.unlink(missing_ok=True)
