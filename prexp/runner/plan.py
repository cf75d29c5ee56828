"""A sweep's jobs, and the two things that a worker does with them: predict on splits, and finish jobs."""

import math
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from prexp import datasets
from prexp.config.building import targets_in
from prexp.config.specs import Spec
from prexp.core import schema
from prexp.core.dataset import Dataset
from prexp.core.digests import canonical, digest
from prexp.core.failure import Failure
from prexp.core.memo import Memo
from prexp.core.networks import versions_of
from prexp.core.prediction import Prediction
from prexp.core.record import DataFacts, JobRecord
from prexp.core.secrets import redacted
from prexp.core.settings import job_names
from prexp.fitting.effort import effort_of
from prexp.fitting.evaluate import attempted, evaluate
from prexp.runner import contexts, sizing
from prexp.runner.containment import contained
from prexp.runner.finishing import Outcome, failed, finished
from prexp.runner.jobs import Job, Planner
from prexp.runner.pinning import embedding_notes
from prexp.store import provenance

# On disk, besides its scores: a job's plots and record, and each test row's number, truth and decision.
_JOB_BYTES, _ROW_BYTES = 200_000, 8


class Predicted(NamedTuple):
    by_recipe: Mapping[str, Prediction | Failure | str]  # or why there is none
    warnings: Counter[str]
    started: int


@dataclass
class Plan:
    jobs: list[Job]
    records: list[JobRecord]  # with no results yet

    @classmethod
    def of(cls, specs: Sequence[Spec], sweep: str, memo: Memo | None = None) -> Self:
        """Loads the data and checks every job."""
        plan = cls([], [])
        plan.extend(Planner.of(specs, memo or Memo()), specs, sweep)
        return plan

    def extend(self, planner: Planner, specs: Sequence[Spec], sweep: str) -> None:
        """These jobs come after those that it has."""
        git = provenance.git_state()
        with warnings.catch_warnings(action="ignore"):
            specs = list(map(planner.pinner.pinned, specs))
            jobs = [planner.job(spec) for spec in specs]
        facts = {task: _data_facts(task.dataset) for task in {job.task for job in jobs}}
        users = Counter(fit for job in jobs for fit in _fits_of(job))
        for spec, job in zip(specs, jobs, strict=True):
            record = _record(spec, job, sweep, len(self.jobs), facts[job.task], git)
            record.reuse = "shared" if any(users[fit] > 1 for fit in _fits_of(job)) else ""
            self.jobs.append(job)
            self.records.append(record)
        names = job_names([record.varied for record in self.records])
        for position in range(len(self.jobs) - len(jobs), len(self.jobs)):
            self.records[position].name = names[position] or self.records[position].name

    def check_disk(self, positions: Sequence[int]) -> None:
        """Refuses jobs whose results would not fit."""
        jobs = [self.jobs[position] for position in positions]
        own = [_JOB_BYTES + _ROW_BYTES * job.resampling.test_rows for job in jobs]
        scores = {
            (job.resampling, job.recipes[0].key): sizing.scores_bytes(
                job.task.dataset, job.resampling.test_rows
            )
            for job in jobs
        }
        sizing.check_disk([*own, *scores.values()], self.jobs[0].config.disk_limit, Path.cwd())

    def predict(self, positions: Sequence[int], splits: slice, threads: int) -> Predicted:
        """For jobs with one resampling. If they fail together, each recipe is tried alone."""
        first, started = self.jobs[positions[0]], now()
        recipes = [recipe for position in positions for recipe in self.jobs[position].recipes]
        probe = None if splits.start else first.task.probe
        predict = partial(
            evaluate, first.task, first.resampling.splits[splits], extras=first.extras, probe=probe
        )
        with contained(threads) as warned:
            results = attempted(predict, recipes).items()
        by_recipe = {key: Failure.of(one) if isinstance(one, Exception) else one for key, one in results}
        return Predicted(by_recipe, warned, started)

    def finish(self, positions: Sequence[int], predicted: Predicted) -> list[Outcome]:
        outcomes = []
        for position in positions:
            with contained() as warned:
                outcome = self._outcome(position, predicted)
            warned += predicted.warnings + Counter(outcome.record.warnings)
            outcome.record.warnings = dict(warned.most_common(5))
            outcome.record.ended = now()
            # Jobs that share work start together, and MLflow's table would list them in any order.
            outcome.record.started = min(predicted.started + position, outcome.record.ended)
            outcomes.append(outcome)
        return outcomes

    def _outcome(self, position: int, predicted: Predicted) -> Outcome:
        job, record, predictions = self.jobs[position], self.records[position], []
        for recipe in job.recipes:
            prediction = predicted.by_recipe[recipe.key]
            if not isinstance(prediction, Prediction):
                return failed(record, prediction)
            predictions.append(prediction)
        try:
            return finished(job, _with_effort(record, predictions), predictions)
        except Exception as error:
            return failed(record, Failure.of(error))


def _fits_of(job: Job) -> set[tuple[object, str]]:
    return {(job.resampling, one.fit_key) for recipe in job.recipes for one in recipe.candidates}


def _with_effort(record: JobRecord, predictions: Sequence[Prediction]) -> JobRecord:
    works = effort_of(predictions).values()
    record = record.model_copy()
    record.fit_seconds = round(sum(work.fit_seconds for work in works), 4)
    record.predict_seconds = round(sum(work.predict_seconds for work in works), 4)
    record.warnings = dict(sum((Counter(work.warnings) for work in works if work.warnings), Counter[str]()))
    if any(work.cached for work in works):
        record.reuse = "cached" if all(work.cached for work in works) else "partly cached"
    return record


def now() -> int:
    return math.floor(time.time() * 1000)


def _data_facts(dataset: Dataset) -> DataFacts:
    roles: dict[str, list[str]] = {}
    for column in dataset.columns:
        roles.setdefault(column.role, []).append(column.name)
    weights = [] if dataset.weights is None else [dataset.weights]
    return DataFacts(
        name=redacted(dataset.name),
        digest=dataset.digest,
        problem=digest(dataset.targets, dataset.classes, dataset.groups, *weights),
        rows=len(dataset),
        classes=list(dataset.classes),
        roles={role: names[:200] for role, names in roles.items()},
        roles_in_brief=datasets.roles_in_brief(dataset),
    )


def _record(spec: Spec, job: Job, sweep: str, position: int, data: DataFacts, git: str | None) -> JobRecord:
    config, dataset = spec.config, job.task.dataset
    configs = [config, *(candidate for _, candidate in spec.grid)]
    deciding = [one.model_dump(exclude={"dataset", *schema.RUNNING_KEYS}) for one in configs]
    spaces = [(one.space, one.tries_defaults) for one in spec.candidates]
    step_orders = [list(one.preprocess.steps) for one in configs]  # which a canonical form would sort
    versions = provenance.versions() | provenance.code_versions(
        targets_in([*deciding, spaces, config.dataset.model_dump()])
    )
    versions |= contexts.versions(job.recipes[0].candidates)
    versions |= versions_of({name for one in job.recipes[0].candidates for name in one.network_libraries})
    libraries = {name: release for name, release in versions.items() if name not in provenance.TOOLS}
    costs: list[object] = (
        [(one.matrix, one.reject, one.balanced) for one in job.rule.all_costs] if job.rule else []
    )
    amounts = [dataset.inputs.amounts[name] for name in config.cost.columns]
    if amounts:
        costs += [(one.columns, amounts) for one in job.rule.all_costs] if job.rule else []
    if job.rule and (prices := job.rule.all_costs[0].prices):
        costs.append(sorted(prices.by_name.items()))
    if job.by_group:  # its cases are not those of the other jobs on this data
        data = data.model_copy(update={"problem": digest(data.problem, "groups")})
    learner = spec.choices.get(config.learner_group, config.learner_group)
    if any(config.learner_group in setting for setting, _ in spec.grid):
        learner = config.selection.method
    if config.supervision.method == "gan":
        learner = "gan"
    return JobRecord(
        id=uuid.uuid4().hex,
        sweep=sweep,
        position=position,
        name=f"{data.name} {learner}",
        experiment=str(spec.recorded["tracking"].get("experiment", config.tracking.experiment)),
        identity=digest(canonical([deciding, spaces]), step_orders, data.digest, libraries, *amounts),
        config=spec.recorded,
        candidates=spec.candidates,
        objects=spec.objects,
        choices=spec.choices,
        varied=spec.varied,
        versions=versions,
        git=git,
        task=job.task.name,
        data=data,
        splits=job.resampling.facts,
        costs=job.task.costs_in_words(job.rule) if job.rule else "",
        cost_digest=digest(costs),
        positive=None if job.positive is None else dataset.classes[job.positive],
        rank=job.rank.name,
        greater_is_better=[
            *(metric.name for metric in job.metrics if metric.greater_is_better),
            "supervised_accuracy",
        ],
        notes=[redacted(note) for note in (*job.notes, *embedding_notes(spec, dataset.inputs))],
        alerts=[redacted(alert) for alert in (*dataset.alerts, *job.resampling.alerts)],
    )
