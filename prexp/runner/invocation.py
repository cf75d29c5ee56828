"""One run or sweep, from its checked configs to its folder and its runs in MLflow."""

import os
import shlex
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from omegaconf import OmegaConf

from prexp.config.resolving import resolved
from prexp.config.specs import Spec, Study
from prexp.core.errors import UsageError, counted, listing, reason
from prexp.core.record import SweepRecord
from prexp.core.secrets import redacted
from prexp.runner import summarising
from prexp.runner.finishing import Outcome, failed
from prexp.runner.plan import Plan, now
from prexp.runner.resuming import finished_before
from prexp.runner.workers import run_jobs
from prexp.store.outputs import Outputs, StoredJob, jobs_in, new_sweep_id
from prexp.tracking.address import Address
from prexp.tracking.archive import Archive
from prexp.tracking.mirror import Mirror
from prexp.tracking.outbox import Outbox


@dataclass
class Invocation:
    study: Study
    specs: list[Spec]
    command: str
    address: Address | None
    mirror: Mirror | None
    own_process: bool  # as opposed to a user's program

    done: dict[int, StoredJob] = field(default_factory=dict)
    reused: int = 0
    run_ids: dict[str, str] = field(default_factory=dict)  # by record, for those that MLflow has
    experiment_ids: dict[str, str] = field(default_factory=dict)
    tracking_problem: str | None = None
    folder: Path | None = None

    @property
    def jobs(self) -> list[StoredJob]:
        return [self.done[position] for position in sorted(self.done)]

    def run(self, progress: Callable[[int, int], None] = lambda *_: None) -> None:
        outputs, sweep = Outputs.here(), new_sweep_id()
        plan = Plan.of(self.specs, sweep)
        resumed = [
            record for spec, record in zip(self.specs, plan.records, strict=True) if spec.config.resume
        ]
        earlier, wanted = finished_before(resumed, outputs), self.study.folder(sweep, self.specs[0])
        scheduler = self._scheduler()
        self.folder = outputs.claim(sweep, wanted)
        self._archive = Archive(self.folder, Outbox(outputs, self.address.key) if self.address else None)
        record = self._sweep_record(plan, sweep)
        self._archive.keep_summary(record, {})
        try:
            for outcome in earlier.values():
                self._keep(outcome)
            self.reused = len(earlier)
            positions = [position for position in range(len(plan.jobs)) if position not in earlier]
            if "engine" in self.study.composed.whole.hydra.launcher or not self.study.multirun:
                run_jobs(
                    plan,
                    positions,
                    self._keep,
                    workers=self.specs[0].config.workers,
                    scheduler=scheduler,
                    own_process=self.own_process,
                    progress=progress,
                )
            elif positions:
                self._launch(plan, positions)
            record.status = (
                "FINISHED" if all(job.record.status == "FINISHED" for job in self.jobs) else "FAILED"
            )
        except KeyboardInterrupt:
            self.done = {job.record.position: job for job in jobs_in(self.folder)}
            self._conclude(record, {})
            raise
        self.verdict = summarising.verdict_on(self.jobs)
        record.verdict = " ".join(self.verdict.sentences[:5])
        stays_here = not self.address or self.address.database is not None
        if stays_here and any(job.record.local_files for job in self.jobs):
            record.local_files = [summarising.REPORT]
        files = summarising.summary_files(
            self.jobs, self.verdict, record.name, record.command, shows_rows=stays_here
        )
        self._conclude(record, files)

    def _scheduler(self) -> str | None:
        launcher = self.study.composed.whole.hydra.launcher
        if launcher.get("engine") != "dask":
            return None
        if OmegaConf.is_missing(launcher, "address"):
            raise UsageError(
                "hydra/launcher=dask needs its scheduler. Add hydra.launcher.address=tcp://HOST:8786"
            )
        return str(launcher.address)

    def _sweep_record(self, plan: Plan, sweep: str) -> SweepRecord:
        first = plan.records[0]
        keys = dict.fromkeys(key for record in plan.records for key in record.varied)
        data = listing(dict.fromkeys(record.data.name for record in plan.records), 3)
        return SweepRecord(
            id=uuid.uuid4().hex,
            sweep=sweep,
            name=f"Sweep of {listing(keys, 3)} on {data}" if keys else first.name,
            status="KILLED",  # until it ends in any other way
            started=now(),
            experiment=first.experiment,
            command=redacted(self.command),
            jobs=len(plan.jobs),
            process=os.getpid(),
        )

    def _keep(self, outcome: Outcome) -> None:
        self.done[outcome.record.position] = _store(self._archive, outcome)
        if self.mirror:
            self.mirror.nudge()

    def _launch(self, plan: Plan, positions: Sequence[int]) -> None:
        """Each job runs by itself, and writes its own folder."""
        problem = "The launcher did not run it to its end."
        try:
            alone = partial(_run_alone, plan, self._archive)
            self.study.composer.launch(self.study.composed, self._archive.folder / "hydra", alone, positions)
        except UsageError:
            raise
        except Exception as error:
            problem += f" {reason(error)}"
        finally:
            # submitit leaves a pickle for each job, with all the data and what came from the environment.
            for pickled in self._archive.folder.glob("hydra/**/*.pkl"):
                pickled.unlink(missing_ok=True)
        self.done = {job.record.position: job for job in jobs_in(self._archive.folder)}
        for position in sorted(set(positions) - set(self.done)):
            self._keep(
                failed(plan.records[position].model_copy(update={"started": now(), "ended": now()}), problem)
            )

    def _conclude(self, record: SweepRecord, files: dict[str, bytes]) -> None:
        record.ended = now()
        is_sweep = self.study.multirun and bool(self.done)
        self._archive.keep_summary(record, files | summarising.results_file(self.jobs, {}), mirrored=is_sweep)
        if not self.mirror or not (outbox := self._archive.outbox):
            return
        reply = self.mirror.flush()
        self.experiment_ids = reply["experiments"]
        self.run_ids = {
            job.record.id: run_id for job in self.jobs if (run_id := outbox.run_id(job.record.id))
        }
        self._archive.keep_summary(record, summarising.results_file(self.jobs, self.run_ids))
        if unsent := len(self.done) - len(self.run_ids) + (is_sweep and not outbox.run_id(record.id)):
            given = self.specs[0].recorded["tracking"].get("uri")
            command = f"prexp sync tracking.uri={shlex.quote(given)}" if given else "prexp sync"
            self.tracking_problem = (
                f"MLflow at {self.address} lacks {counted(unsent, 'run')}: {reply['problem']}. "
                f"Nothing is lost. Once that is put right, run: {command}"
            )


def _store(archive: Archive, outcome: Outcome) -> StoredJob:
    record = outcome.record
    record.error = record.error and redacted(record.error)
    record.warnings = {redacted(text): count for text, count in record.warnings.items()}
    return archive.keep(*outcome)


def _run_alone(plan: Plan, archive: Archive, position: int) -> None:
    with suppress(UsageError):
        resolved(plan.records[position].config)  # so that this process, too, knows which values to hide
    run_jobs(plan, [position], partial(_store, archive), workers=1)
