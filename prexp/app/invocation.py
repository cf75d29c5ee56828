"""One run or sweep, from its checked configs to its folder and its runs in MLflow."""

import os
import shlex
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from joblib import cpu_count
from omegaconf import OmegaConf

from prexp.app import summarising
from prexp.app.config.resolving import resolved
from prexp.app.config.specs import Spec, Study
from prexp.app.execution import Execution
from prexp.app.finishing import Outcome, failed
from prexp.app.plan import Plan, now
from prexp.app.pools import Cluster, Pool, Processes
from prexp.core.errors import UsageError, counted, listing, reason
from prexp.core.record import JobRecord, SweepRecord
from prexp.core.secrets import redacted
from prexp.tracking import provenance
from prexp.tracking.address import Address
from prexp.tracking.archive import Archive
from prexp.tracking.mirror import Mirror
from prexp.tracking.outbox import Outbox
from prexp.tracking.outputs import PREDICTIONS, Outputs, StoredJob, jobs_in, new_sweep_id


def local_pool(plan: Plan, workers: int | None, own_process: bool) -> Pool:
    cores = min(workers or cpu_count(), cpu_count())
    return Pool(plan, 1) if cores == 1 else Processes(plan, cores, own_process)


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
        earlier, wanted = self._finished_before(plan, outputs), self.study.folder(sweep, self.specs[0])
        pool = self._pool(plan)
        self.folder = outputs.claim(sweep, wanted)
        self._archive = Archive(self.folder, Outbox(outputs, self.address.key) if self.address else None)
        record = self._sweep_record(plan, sweep)
        self._archive.keep_summary(record, {})
        try:
            for position, job in earlier.items():
                self._reuse(plan.records[position], job)
            positions = [position for position in range(len(plan.jobs)) if position not in earlier]
            if pool:
                Execution(plan, pool, self._keep).run(positions, progress)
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

    def _pool(self, plan: Plan) -> Pool | None:
        """None where one of Hydra's own launchers is to be used."""
        launcher = self.study.composed.whole.hydra.launcher
        if launcher.get("engine") == "dask":
            if OmegaConf.is_missing(launcher, "address"):
                raise UsageError(
                    "hydra/launcher=dask needs its scheduler. Add hydra.launcher.address=tcp://HOST:8786"
                )
            return Cluster(plan, str(launcher.address))
        if "engine" in launcher or not self.study.multirun:
            return local_pool(plan, self.specs[0].config.workers, self.own_process)
        return None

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

    def _finished_before(self, plan: Plan, outputs: Outputs) -> dict[int, StoredJob]:
        wanted: dict[str, list[int]] = {}
        for spec, record in zip(self.specs, plan.records, strict=True):
            if spec.config.resume and provenance.UNKNOWN not in record.versions.values():
                wanted.setdefault(record.identity + record.experiment, []).append(record.position)
        found, seen = {}, set()
        for job in outputs.jobs() if wanted else ():
            waiting = wanted.get(job.record.identity + job.record.experiment)
            if waiting and job.record.id not in seen and (job.folder / PREDICTIONS).exists():
                found[waiting.pop(0)] = job
                seen.add(job.record.id)
                if not any(wanted.values()):
                    break
        # Read now, since claiming a named folder may move them.
        self._earlier_files = {
            job.record.id: {path.name: path.read_bytes() for path in job.folder.iterdir() if path.is_file()}
            for job in found.values()
        }
        return found

    def _reuse(self, planned: JobRecord, job: StoredJob) -> None:
        """The copy keeps its id, and so its one run in MLflow."""
        own = {name: getattr(planned, name) for name in ("sweep", "position", "name", "varied")}
        self._keep(Outcome(job.record.model_copy(update=own), self._earlier_files.pop(job.record.id)))
        self.reused += 1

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
    Execution(plan, Pool(plan, 1), partial(_store, archive)).run([position])
