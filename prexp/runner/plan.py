"""A sweep's jobs, and the two things that a worker does with them: predict on splits, and finish jobs."""

import math
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from prexp import datasets
from prexp.config.building import Builder, targets_in
from prexp.config.specs import Spec
from prexp.core.digests import canonical, digest
from prexp.core.errors import reason
from prexp.core.memo import Memo
from prexp.core.prediction import Prediction
from prexp.core.record import DataFacts, JobRecord
from prexp.core.secrets import redacted
from prexp.core.settings import setting_name
from prexp.fitting.evaluate import evaluate
from prexp.fitting.work import Work
from prexp.runner.containment import contained
from prexp.runner.finishing import Outcome, failed, finished
from prexp.runner.jobs import Job, Planner
from prexp.store import provenance


class Predicted(NamedTuple):
    by_recipe: dict[str, Prediction | str]  # or why there is none
    warnings: Counter[str]
    started: int


@dataclass
class Plan:
    jobs: list[Job]
    records: list[JobRecord]  # with no results yet

    @classmethod
    def of(cls, specs: Sequence[Spec], sweep: str, memo: Memo | None = None) -> "Plan":
        """Loads the data and checks every job."""
        planner, git = Planner(Builder(), memo or Memo()), provenance.git_state()
        with warnings.catch_warnings(action="ignore"):
            jobs = [planner.job(spec.config, spec.grid) for spec in specs]
        facts = {work: _data_facts(work) for work in {job.work for job in jobs}}
        pairs = enumerate(zip(specs, jobs, strict=True))
        return cls(
            jobs,
            [_record(spec, job, sweep, position, facts[job.work], git) for position, (spec, job) in pairs],
        )

    def predict(self, positions: Sequence[int], splits: slice, threads: int) -> Predicted:
        """For jobs with one design. If they fail together, each recipe is tried alone."""
        first, started = self.jobs[positions[0]], now()
        recipes = {recipe.key: recipe for position in positions for recipe in self.jobs[position].recipes}
        probe = None if splits.start else first.work.task.probe(first.work.dataset)

        def attempt(keys: Sequence[str]) -> dict[str, Prediction | str]:
            chosen = [recipes[key] for key in keys]
            try:
                return dict(
                    evaluate(
                        first.work, first.design.splits[splits], chosen, first.needs_training_rows, probe
                    )
                )
            except Exception as error:
                if len(keys) == 1:
                    return {keys[0]: reason(error)}
            return {key: attempt([key])[key] for key in keys}

        with contained(threads) as warned:
            return Predicted(attempt(list(recipes)), warned, started)

    def finish(self, positions: Sequence[int], predicted: Predicted) -> list[Outcome]:
        outcomes = []
        for position in positions:
            job = self.jobs[position]
            record = self.records[position]
            predictions: list[Any] = [predicted.by_recipe[recipe.key] for recipe in job.recipes]
            with contained() as warned:
                try:
                    errors = [one for one in predictions if isinstance(one, str)]
                    outcome = failed(record, errors[0]) if errors else finished(job, record, predictions)
                except Exception as error:
                    outcome = failed(record, reason(error))
            outcome.record.warnings, outcome.record.ended = (
                dict((predicted.warnings + warned).most_common(5)),
                now(),
            )
            # Jobs that share work start together, and MLflow's table would list them in any order.
            outcome.record.started = min(predicted.started + position, outcome.record.ended)
            outcomes.append(outcome)
        return outcomes


def now() -> int:
    return math.floor(time.time() * 1000)


def _data_facts(work: Work) -> DataFacts:
    dataset, roles = work.dataset, dict[str, list[str]]()
    for column in dataset.columns:
        roles.setdefault(column.role, []).append(column.name)
    return DataFacts(
        name=redacted(dataset.name),
        digest=dataset.digest,
        problem=digest(dataset.targets, dataset.classes, dataset.groups),
        rows=len(dataset),
        classes=list(dataset.classes),
        roles={role: names[:200] for role, names in roles.items()},
        roles_in_brief=datasets.roles_in_brief(dataset),
    )


def _record(spec: Spec, job: Job, sweep: str, position: int, data: DataFacts, git: str | None) -> JobRecord:
    config, dataset = spec.config, job.work.dataset
    deciding = [
        one.model_dump(exclude={"dataset", "tracking", "resume", "workers"})
        for one in (config, *(candidate for _, candidate in spec.grid))
    ]
    versions = provenance.versions() | provenance.code_versions(targets_in(deciding))
    libraries = {name: release for name, release in versions.items() if name not in provenance.TOOLS}
    costs = [(rule.costs.matrix, rule.costs.reject, rule.costs.balanced) for rule in job.judge.rules[0]]
    learner = spec.choices.get(config.learner_group, config.learner_group)
    chooses_learner = any(config.learner_group in setting for setting, _ in spec.grid)
    return JobRecord(
        id=uuid.uuid4().hex,
        sweep=sweep,
        position=position,
        name=setting_name(spec.varied) or f"{data.name} {'nested' if chooses_learner else learner}",
        experiment=config.tracking.experiment,
        identity=digest(canonical(deciding), data.digest, libraries),
        config=spec.recorded,
        candidates=spec.candidates,
        choices=spec.choices,
        varied=spec.varied,
        versions=versions,
        git=git,
        task=job.work.task.name,
        data=data,
        splits=job.design.facts,
        costs=job.work.task.costs_in_words(job.judge, dataset),
        cost_digest=digest(costs),
        positive=None if job.judge.positive is None else dataset.classes[job.judge.positive],
        rank=job.rank,
        greater_is_better=[
            name for name in (*job.metrics, "supervised_accuracy") if job.judge.greater_is_better(name)
        ],
        notes=[redacted(note) for note in job.notes],
        alerts=[redacted(alert) for alert in (*dataset.alerts, *job.design.alerts)],
    )
