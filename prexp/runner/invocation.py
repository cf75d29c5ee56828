"""One run or sweep, from its checked configs to its folder and its runs in MLflow."""

import os
import shlex
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from prexp.config.hydra_callbacks import Callbacks
from prexp.config.hydra_keys import uses_hydras_launcher
from prexp.config.named_code import study_importable
from prexp.config.specs import Spec, Study
from prexp.core.errors import UsageError, counted, listing
from prexp.core.memo import Memo
from prexp.core.record import SweepRecord
from prexp.core.secrets import masked_argument
from prexp.runner import summarising
from prexp.runner.caching import cache_of
from prexp.runner.dispatching import Dispatcher
from prexp.runner.finishing import Outcome, failed
from prexp.runner.plan import Plan, now
from prexp.runner.rounds import Rounds
from prexp.runner.workers import run_jobs
from prexp.store.outputs import Outputs, StoredJob, jobs_in
from prexp.tracking.address import Address
from prexp.tracking.archive import Archive
from prexp.tracking.mirror import Mirror
from prexp.tracking.outbox import Outbox

Progress = Callable[[int, int], None]  # gets the steps that are done, and all the steps


@dataclass
class Invocation:
    """Call `run`, and then read the attributes below the first six."""

    study: Study
    specs: list[Spec]
    command: str
    address: Address | None
    mirror: Mirror | None
    own_process: bool  # as opposed to a user's program

    done: dict[int, StoredJob] = field(default_factory=dict)
    resumed: set[str] = field(default_factory=set)  # the records that an earlier invocation had finished
    run_ids: dict[str, str] = field(default_factory=dict)  # by record, for those that MLflow has
    tracking_problem: str | None = None
    folder: Path | None = None
    _record: SweepRecord | None = None  # once it has ended

    @property
    def jobs(self) -> list[StoredJob]:
        """Those that have ended, in the sweep's order."""
        return [self.done[position] for position in sorted(self.done)]

    def run(self, progress: Progress = lambda *_: None) -> None:
        """Nothing is written until every job has been checked."""
        with study_importable():
            self._run(progress)

    def _run(self, progress: Progress) -> None:
        outputs = Outputs.here()
        cache = cache_of([spec.config for spec in self.specs], outputs)
        rounds = Rounds(self.study, self.specs, Memo(disk=cache))
        callbacks = Callbacks(rounds.hydra_jobs, rounds.recorded)
        callbacks.configure_logging(self.own_process)
        current = rounds.next({}, outputs, bool(callbacks))
        assert current
        self.specs, self._most_jobs = rounds.specs, rounds.most_jobs

        self.folder = outputs.claim(self.study.id, rounds.hydra_jobs[0].folder())
        cache.create()
        self._archive = Archive(self.folder, Outbox(outputs, self.address.key) if self.address else None)
        record = self._sweep_record(rounds.plan)
        self._archive.keep_summary(record, {})
        try:
            callbacks.begin()
            while current:
                variables = [dict(spec.variables) for spec in self.specs]
                self._dispatcher = Dispatcher(
                    rounds.plan, self._archive, callbacks, current.output_dirs, variables
                )
                for position, outcome in current.earlier.items():
                    self._dispatcher.begin(position)
                    self._keep(outcome)
                    self.resumed.add(outcome.record.id)
                self._dispatch(current.to_run, progress)
                ended = {position: job.record for position, job in self.done.items()}
                current = rounds.next(ended, outputs, bool(callbacks))
        except (KeyboardInterrupt, UsageError):
            self._read_jobs()
            self._conclude(record, {})
            self.wait_for_mlflow()
            raise
        cache.trim()
        has_failures = any(job.record.status != "FINISHED" for job in self.jobs)
        record.status, record.jobs = "FAILED" if has_failures else "FINISHED", len(self.specs)
        self._conclude(record, self._summary(record))
        callbacks.end()

    def _dispatch(self, positions: Sequence[int], progress: Progress) -> None:
        first = self.study.hydra_jobs()[0]
        if self.study.multirun and uses_hydras_launcher(first.composed.hydra):
            self._launch(positions)
            return
        scheduler = first.setting("launcher.address") if first.setting("launcher.engine") == "dask" else None
        groups = self._dispatcher.groups(positions)

        def jobs_done(*_: int) -> None:
            progress(len(self.done), self._most_jobs)

        runner = partial(
            run_jobs,
            keep=self._keep,
            workers=self.specs[0].config.workers,
            timeout=self.specs[0].config.timeout,
            scheduler=scheduler,
            progress=progress if len(groups) == 1 and len(self.specs) == self._most_jobs else jobs_done,
        )
        for group in groups:
            self._dispatcher.run(group, runner)

    def _launch(self, positions: Sequence[int]) -> None:
        if not positions:
            return
        problem = self._dispatcher.launch(self.study.hydra_jobs()[0], positions)
        self._read_jobs()
        for position in sorted(set(positions) - set(self.done)):
            record = self._dispatcher.plan.records[position]
            self._keep(failed(record.model_copy(update={"started": now(), "ended": now()}), problem))

    def _read_jobs(self) -> None:
        self.done = {job.record.position: job for job in jobs_in(self._archive.folder)}

    def _keep(self, outcome: Outcome) -> None:
        self.done[outcome.record.position] = self._dispatcher.keep(outcome)
        if self.mirror:
            self.mirror.nudge()

    def _sweep_record(self, plan: Plan) -> SweepRecord:
        first = plan.records[0]
        keys = dict.fromkeys(key for record in plan.records for key in record.varied)
        data = listing(dict.fromkeys(record.data.name for record in plan.records), 3)
        return SweepRecord(
            id=uuid.uuid4().hex,
            sweep=self.study.id,
            name=f"Sweep of {listing(keys, 3)} on {data}" if keys else first.name,
            status="KILLED",  # until it ends in any other way
            started=now(),
            experiment=first.experiment,
            command=shlex.join(map(masked_argument, shlex.split(self.command))),
            jobs=self._most_jobs,
            process=os.getpid(),
        )

    def _summary(self, record: SweepRecord) -> dict[str, bytes]:
        """Finds the verdict, and gives the files that sum the jobs up."""
        self.verdict = summarising.verdict_on(self.jobs)
        record.verdict = "\n".join(self.verdict.sentences[:5])
        stays_here = not self.address or self.address.database is not None
        if stays_here and any(job.record.local_files for job in self.jobs):
            record.local_files = [summarising.REPORT]
        return summarising.summary_files(
            self.jobs, self.verdict, record.name, record.command, shows_rows=stays_here
        )

    def _conclude(self, record: SweepRecord, files: dict[str, bytes]) -> None:
        record.ended = now()
        is_sweep = self.study.multirun and bool(self.done)
        self._archive.keep_summary(record, files | summarising.results_file(self.jobs, {}), mirrored=is_sweep)
        self._record = record

    def wait_for_mlflow(self) -> None:
        """To be called after `run`. The results may be shown in between."""
        if not self.mirror or not (record := self._record) or not (outbox := self._archive.outbox):
            return
        reply = self.mirror.flush()
        self.run_ids = {
            job.record.id: run_id for job in self.jobs if (run_id := outbox.run_id(job.record.id))
        }
        self._archive.keep_summary(record, summarising.results_file(self.jobs, self.run_ids))
        unsent = len(self.done) - len(self.run_ids)
        if self.study.multirun and self.done and not outbox.run_id(record.id):
            unsent += 1
        if unsent:
            given = self.specs[0].recorded["tracking"].get("uri")
            command = f"prexp sync tracking.uri={shlex.quote(given)}" if given else "prexp sync"
            self.tracking_problem = (
                f"MLflow at {self.address} lacks {counted(unsent, 'run')}: {reply['problem']}. "
                f"Nothing is lost. Once that is put right, run: {command}"
            )
