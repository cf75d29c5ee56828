"""From a config to a job that is ready to run. Jobs planned together share their data, splits and parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from prexp import datasets
from prexp.core import schema
from prexp.core.component import Component
from prexp.core.digests import canonical, digest
from prexp.core.errors import UsageError, counted
from prexp.core.memo import Memo
from prexp.core.record import SplitFacts
from prexp.core.split import Split
from prexp.fitting.recipe import AnyRecipe, Recipe, Selection
from prexp.fitting.work import Work
from prexp.learners.capabilities import vc_dimension
from prexp.runner import checking as checks
from prexp.splitters import make_splits, with_unlabelled
from prexp.tasks import task_of
from prexp.tasks.base import Judge

T = TypeVar("T")
Grid = Sequence[tuple[dict[str, Any], schema.JobConfig]]  # each candidate's setting and its whole config
_NEED_TRAINING_ROWS = {"train_error", "train_rmse", "vapnik_bound"}


class Builder(Protocol):
    """Makes what a `_target_` names. `key` is the config path to name in messages."""

    def estimator(self, config: schema.Estimator, key: str) -> Any: ...
    def function(self, config: schema.Estimator, key: str) -> Callable[..., float]: ...


@dataclass(frozen=True, eq=False)
class Design:
    """The splits of some data."""

    splits: list[Split]
    facts: SplitFacts
    alerts: list[str]


@dataclass(frozen=True, eq=False)
class Job:
    work: Work
    design: Design
    seed: int
    # The first is the job's own. A semi-supervised job has a second: the same on labelled rows alone.
    recipes: tuple[AnyRecipe, ...]
    judge: Judge
    metrics: tuple[str, ...]
    rank: str
    notes: tuple[str, ...]

    @property
    def needs_training_rows(self) -> bool:
        return not _NEED_TRAINING_ROWS.isdisjoint(self.metrics)


class Planner:
    def __init__(self, builder: Builder, memo: Memo) -> None:
        self._builder, self._memo = builder, memo
        self._made: dict[Any, Any] = {}

    def job(self, config: schema.JobConfig, grid: Grid = ()) -> Job:
        checks.check_test_file(config)
        task = task_of(config)
        work = self._once(
            (config.dataset.model_dump_json(), task.name),
            lambda: Work(datasets.load(config.dataset, task.target_kind), task, self._memo),
        )
        configs = [candidate for _, candidate in grid] or [config]
        rules = tuple(task.rules(one, work.dataset) for one in configs)
        custom = {
            name: (metric, self._builder.function(metric.function, f"metric.custom.{name}"))
            for name, metric in config.metric.custom.items()
        }
        judge = Judge(rules, task.positive(config.metric, work.dataset), custom)
        metrics, rank = _metrics(config, work, judge)
        design = self._once(
            (work, config.splitter, config.seed, config.supervision.hidden), lambda: _design(config, work)
        )
        recipes = [self._recipe(config, grid, work, design, judge, rank)]
        if config.supervision.method != "supervised":
            alone = {"supervision": schema.Supervision()}
            plain_grid = [(setting, candidate.model_copy(update=alone)) for setting, candidate in grid]
            recipes.append(
                self._recipe(config.model_copy(update=alone), plain_grid, work, design, judge, rank)
            )
        judge = replace(judge, vc_dimension=_vc_dimension(config, work, recipes[0]))
        return Job(
            work, design, config.seed, tuple(recipes), judge, metrics, rank, _notes(config, work, recipes[0])
        )

    def _once(self, key: Any, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def _component(self, config: schema.Estimator, key: str) -> Component:
        return self._once(canonical(config), lambda: Component(config, self._builder.estimator(config, key)))

    def _recipe(
        self, config: schema.JobConfig, grid: Grid, work: Work, design: Design, judge: Judge, rank: str
    ) -> AnyRecipe:
        configs = [candidate for _, candidate in grid] or [config]
        recipes = [self._uncalibrated(one, work) for one in configs]
        # Splits that choose differently must still give scores of one kind.
        needed = len({recipe.raw_kind for recipe in recipes}) > 1
        by_rule = any(rule.needs_posteriors for rules in judge.rules for rule in rules)
        recipes = [_calibrated(*pair, needed, by_rule) for pair in zip(recipes, configs, strict=True)]
        smallest, part = min(design.splits, key=lambda split: split.train_size), "training part"
        selection = config.selection
        if isinstance(selection, schema.NestedSelection):
            inner = self._once(
                (design, selection.splitter),
                lambda: work.inner_splits(smallest, selection.splitter, "selection.splitter"),
            )
            smallest, part = min(inner, key=lambda split: split.train_size), "inner training part"
        for recipe in recipes:
            checks.check_size(config.learner_group, recipe, smallest.train_size, part)
        if not isinstance(selection, schema.NestedSelection):
            return recipes[0]
        metric = selection.metric or rank
        checks.check_metric(metric, "selection.metric", work, list(judge.custom))
        judged_by = [one.model_dump(include={"cost", "decision", "metric", "selection"}) for one in configs]
        settings = tuple(setting for setting, _ in grid)
        key = digest([recipe.key for recipe in recipes], canonical([judged_by, settings]), metric)
        judges = tuple(replace(judge, rules=(rules,)) for rules in judge.rules)
        return Selection(selection, metric, tuple(recipes), settings, judges, key)

    def _uncalibrated(self, config: schema.JobConfig, work: Work) -> Recipe:
        group, preprocess = config.learner_group, config.preprocess
        learner = self._component(getattr(config, group), group)
        steps = tuple(
            self._component(step, f"preprocess.steps.{name}" if name else "preprocess")
            for name, step in preprocess.steps.items()
        )
        encoding = schema.Encoding(**{key: getattr(preprocess, key) for key in schema.Encoding.model_fields})
        supervised = config.supervision.method == "supervised"
        kind = work.task.head.kind(learner.prototype) if supervised else "posterior"
        recipe = Recipe(encoding, steps, learner, config.supervision, kind)
        checks.check_learner(group, recipe, work)
        checks.check_preprocessing(recipe, work)
        checks.check_supervision(recipe, work.task)
        return recipe


def _calibrated(recipe: Recipe, config: schema.JobConfig, needed: bool, by_rule: bool) -> Recipe:
    calibration, lacking = config.calibration, recipe.raw_kind in ("discriminant", "hard")
    if calibration.method == "none" and lacking and by_rule:
        raise UsageError(
            f"{type(recipe.learner.prototype).__name__} gives no posteriors, which costs, priors and "
            "rejection need. Use calibration=auto, or decision=map or decision=margin with priors=train."
        )
    if calibration.method == "auto" and lacking and (needed or by_rule):
        return replace(recipe, calibration=calibration.model_copy(update={"method": "sigmoid"}))
    return recipe if calibration.method in ("auto", "none") else replace(recipe, calibration=calibration)


def _design(config: schema.JobConfig, work: Work) -> Design:
    splitter, hidden = config.splitter, config.supervision.hidden
    population, spare = work.everything()
    splits = [
        with_unlabelled(split, population, spare, splitter.train_share, hidden)
        for split in make_splits(splitter, population, config.seed)
    ]
    sizes = np.array([len(split.test) for split in splits])
    own_pools = [split.pool for split in splits if not split.pool_holds_test]
    facts = SplitFacts(
        digest=digest(np.concatenate([split.test for split in splits]), sizes),
        training_digest=digest(population.rows, own_pools),
        method=splitter.method,
        count=len(splits),
        test_to_train=sizes.mean() / max(len(population.rows) - sizes.mean(), 1),
    )
    alerts = checks.rare_class_alerts(splitter, work)
    if work.task.supervised and splitter.method == "whole":
        alerts.append(
            "splitter=whole tests on the training rows, so these figures say nothing about new data."
        )
    elif work.task.supervised and (shared := datasets.shared_rows_alert(work.dataset, splits)):
        alerts.append(shared)
    return Design(splits, facts, alerts)


def _metrics(config: schema.JobConfig, work: Work, judge: Judge) -> tuple[tuple[str, ...], str]:
    """The metrics to compute, and the one that ranks the job."""
    task, usual = work.task, work.task.usual_metrics(work.dataset)
    sets = {name: usual + task.presets.get(name, ()) for name in ("full", "generalisation")}
    sets |= {"minimal": task.presets["minimal"], "standard": usual}
    sets["full"] += tuple(checks.class_metrics(task, work.dataset))
    for name in config.metric.names:
        checks.check_metric(name, "metric", work, [*sets, *judge.custom])
    names = [metric for name in config.metric.names for metric in sets.get(name, (name,))]
    costly = any(not rule.costs.zero_one or rule.costs.reject is not None for rule in judge.rules[0])
    rank = config.metric.rank or ("expected_cost" if costly else usual[0])
    checks.check_metric(rank, "metric.rank", work, list(judge.custom))
    return tuple(dict.fromkeys([*names, rank, *judge.custom, "test_rows"])), rank


def _vc_dimension(
    config: schema.JobConfig, work: Work, recipe: AnyRecipe
) -> Callable[[int], int | None] | None:
    if given := config.metric.vc_dimension:
        return lambda _: given
    # A step that looks at the target makes the family of rules larger than its features suggest.
    if len(work.dataset.classes) != 2 or not isinstance(recipe, Recipe) or checks.looks_at_target(recipe):
        return None
    return partial(vc_dimension, recipe.learner.prototype)


def _notes(config: schema.JobConfig, work: Work, recipe: AnyRecipe) -> tuple[str, ...]:
    notes = list(work.dataset.notes)
    if (spare := len(work.everything()[1])) and config.supervision.method == "supervised":
        cure = " supervision=self_training learns from them too." if work.task.semi_supervised else ""
        notes.append(f"Left out: {counted(spare, 'row')} with no target.{cure}")
    if config.calibration.method == "auto":
        calibrated = {type(one.learner.prototype).__name__ for one in recipe.candidates if one.calibration}
        notes += [
            f"{name} gets its posteriors from a sigmoid fitted on inner folds." for name in sorted(calibrated)
        ]
    return tuple(notes)
