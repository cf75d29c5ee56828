"""From a config to a job that is ready to run. Jobs planned together share their data, splits and parts."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

from prexp.config.building import Builder
from prexp.config.specs import Spec
from prexp.core import schema
from prexp.core.component import Component
from prexp.core.digests import canonical, digest
from prexp.core.errors import UsageError, counted
from prexp.core.memo import Memo
from prexp.core.prediction import Prediction
from prexp.decisions import AnyRule, PerSplit
from prexp.fitting.raw_predictions import Extras
from prexp.fitting.recipe import Recipe
from prexp.fitting.selection import AnyRecipe, Selection
from prexp.fitting.shuffling import Shuffles
from prexp.fitting.task import Task
from prexp.metrics import Metric
from prexp.metrics.assessment import Assessment
from prexp.metrics.choosing import MetricChoice
from prexp.runner import caching, checking, contexts, recipes, sizing, supervising
from prexp.runner.pinning import Pinner
from prexp.runner.resampling import Resampling
from prexp.runner.task_loading import TaskLoader
from prexp.runner.tuning import Variations, tuning_of
from prexp.splitters import Splitter, splitter_of

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Job:
    config: schema.JobConfig
    task: Task
    resampling: Resampling
    # The first is the job's own. A semi-supervised job has a second: the same on labelled rows alone.
    recipes: tuple[AnyRecipe, ...]
    rule: AnyRule | None
    positive: int | None
    metrics: tuple[Metric, ...]
    rank: Metric
    plots: dict[str, Callable[..., object]]  # the user's own
    notes: tuple[str, ...]
    shuffles: Shuffles | None  # for metric.importance

    @property
    def by_group(self) -> bool:
        return self.config.metric.unit == "group"

    @property
    def extras(self) -> Extras:
        return Extras(any(metric.needs == "training rows" for metric in self.metrics), self.shuffles)

    @property
    def scored_rows(self) -> int:
        """How many rows of scores each of its predictions holds."""
        resampling = self.resampling
        rows = resampling.test_rows * (1 + len(self.shuffles or ()))
        if self.extras.training_rows:
            rows += resampling.training_rows
        if self.rule and self.rule.needs_fit:
            rows += resampling.training_rows
        return rows

    def assess(self, prediction: Prediction) -> Assessment:
        vc_dimension = self.config.metric.vc_dimension
        return self.task.assess(prediction, self.rule, self.positive, self.by_group, vc_dimension)


class Planner:
    def __init__(self, builder: Builder, memo: Memo, configs: Sequence[schema.JobConfig]) -> None:
        self._builder, self._tasks = builder, TaskLoader(builder, memo, configs)
        self._made: dict[Hashable, Any] = {}
        self.pinner = Pinner(partial(self._tasks.task, raw=False))

    @classmethod
    def of(cls, specs: Sequence[Spec], memo: Memo) -> Self:
        """For these jobs, and others that differ from them only in values."""
        given = {key: part for spec in specs for key, part in spec.given.items()}
        return cls(Builder(given), memo, [spec.config for spec in specs])

    def job(self, spec: Spec) -> Job:
        config, grid = spec.config, spec.grid
        configs = [candidate for _, candidate in grid] or [config]
        splitter = self._splitter(config.splitter, "splitter")
        checking.check_test_file(config, splitter)

        def drafted(config: schema.JobConfig) -> Recipe:
            draft = recipes.drafted(supervising.as_fitted(config), splitter, self._component)
            return replace(draft, code=self._code(draft, spec))

        drafts, baselines = list(map(drafted, configs)), list(map(drafted, supervising.as_baselines(configs)))
        supervising.check_same_inputs(drafts, baselines)
        task = self._tasks.task(config, raw=_takes_the_table(drafts))
        drafts = contexts.with_contexts(drafts, configs, task)
        baselines = baselines and contexts.with_contexts(baselines, configs, task)
        checking.check_one_target(configs)
        by_group = config.metric.unit == "group"
        if by_group:
            self._once((task, "cases", *config.cost.columns), partial(checking.check_cases, config, task))
        rules = [task.rule(one) for one in configs]
        rule = PerSplit(tuple(filter(None, rules))) if grid and rules[0] else rules[0]
        positive = task.positive(config)
        choice = self._metric_choice(config, task)
        rank, rank_note = _rank(config, task, rule, drafts)
        ranking_metric = choice.find(rank, "metric.rank")
        names = [*config.metric.names, *filter(None, [config.decision.metric])]
        if config.cost.features is not None:
            names.append("spending")
        metrics = choice.with_all_else(names, ranking_metric)
        resampling = self._once(
            (task, splitter.model_dump_json(), config.seed, config.supervision.hidden),
            lambda: Resampling.of(task, splitter, config.seed, config.supervision.hidden),
        )
        self._once((resampling, "surroundings"), lambda: contexts.check_size(task, resampling))
        for draft in (*drafts, *baselines):
            self._once((task, draft.key), partial(checking.check_recipe, config.learner_group, draft, task))
            sizing.check_memory(config, draft, task, resampling)

        calibrating = partial(recipes.calibrated, rule=rule, task=task, resampling=resampling)

        def finished(drafts: Sequence[Recipe]) -> AnyRecipe:
            calibrated = calibrating(drafts, configs)
            settings, searched = supervising.choices_of(spec, drafts[0])
            has_choice = any(settings) or any(one.space for one in searched)
            if not isinstance(config.selection, schema.InnerSelection) or not has_choice:
                checking.check_rows(
                    config.learner_group, calibrated, resampling.smallest.train_size, "training part"
                )
                return calibrated[0]
            inner, fewest = self._inner_splitter(config, task, resampling)
            tuning = None
            if isinstance(config.selection, schema.TunedSelection):
                variations = Variations(self._builder, searched, drafts, configs, calibrating)
                tuning = tuning_of(config.selection, variations, fewest)
            else:
                checking.check_rows(config.learner_group, calibrated, fewest, "inner training part")
            metric = choice.find(config.selection.metric or rank, "selection.metric")
            judged_by = [
                one.model_dump(include={"cost", "decision", "metric", "selection"}) for one in configs
            ]
            key = digest(
                [recipe.key for recipe in calibrated],
                canonical(
                    [judged_by, settings, [(one.space, one.tries_defaults) for one in spec.candidates]]
                ),
                metric.name,
                config.row_order,
            )
            simple = config.selection.choose == "one_se"
            return Selection(
                tuple(calibrated),
                settings,
                tuple(rules),
                positive,
                by_group,
                inner,
                metric,
                simple,
                key,
                tuning,
            )

        own = [finished(some) for some in (drafts, baselines) if some]
        notes = (*_notes(config, task, drafts), *contexts.notes(drafts), *filter(None, [rank_note]))
        job = Job(
            config,
            task,
            resampling,
            tuple(own),
            rule,
            positive,
            metrics,
            ranking_metric,
            self._plots(config),
            notes,
            self._shuffles(config, task, resampling),
        )
        if job.scored_rows > resampling.test_rows:
            sizing.check_held_scores(config, task, job.scored_rows)
        return job

    def _shuffles(self, config: schema.JobConfig, task: Task, resampling: Resampling) -> Shuffles | None:
        if not config.metric.importance:
            return None
        by_content = config.row_order == "content"
        return self._once(
            (resampling, "shuffles", by_content),
            lambda: Shuffles.of(task, resampling.splits, config.seed, by_content),
        )

    def _code(self, draft: Recipe, spec: Spec) -> str | None:
        listed = [allowed.values for searched in spec.searched for allowed in searched.space.values()]
        configs: list[object] = [*(part.config for part in (*draft.steps, draft.learner)), *listed]
        deciding = (configs, spec.variables, draft.network_libraries)
        return self._once(("code", canonical(deciding)), lambda: caching.code_of(*deciding))

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def _component(self, config: schema.Estimator, key: str) -> Component:
        return self._once(canonical(config), lambda: Component(config, self._builder.estimator(config, key)))

    def _function(self, config: schema.Estimator, key: str) -> Callable[..., Any]:
        return self._once(("function", canonical(config)), lambda: self._builder.function(config, key))

    def _splitter(self, config: schema.SplitterConfig, key: str) -> Splitter:
        return self._once(
            (key, config.model_dump_json()), lambda: splitter_of(config, key, self._builder.estimator)
        )

    def _inner_splitter(
        self, config: schema.JobConfig, task: Task, resampling: Resampling
    ) -> tuple[Splitter, int]:
        """With the fewest rows that it trains on."""
        assert isinstance(config.selection, schema.InnerSelection)
        inner = self._splitter(config.selection.splitter, "selection.splitter")
        if not inner.can_be_inner:
            raise UsageError(
                f"selection.splitter={inner.method} leaves no rows to validate on. Use kfold or holdout."
            )
        splits = self._once(
            (resampling, inner.model_dump_json()),
            lambda: task.inner_splits(resampling.smallest, inner, config.row_order == "content"),
        )
        return inner, min(split.train_size for split in splits)

    def _metric_choice(self, config: schema.JobConfig, task: Task) -> MetricChoice:
        custom = config.metric.custom
        functions = {name: self._function(custom[name].function, f"metric.custom.{name}") for name in custom}
        return self._once(
            (task, config.metric.model_dump_json(include={"custom"})),
            lambda: MetricChoice(task.name, task.dataset, custom, functions),
        )

    def _plots(self, config: schema.JobConfig) -> dict[str, Callable[..., object]]:
        for name in config.metric.plots:
            checking.check_plot_name(name)
        return {
            name: self._function(plot, f"metric.plots.{name}") for name, plot in config.metric.plots.items()
        }


def _takes_the_table(drafts: Sequence[Recipe]) -> bool:
    raw = {draft.takes == "table" for draft in drafts}
    if len(raw) > 1:
        raise UsageError(
            "selection.grid mixes pipelines that get the table as read with others, and so their columns "
            "differ. Compare them by a sweep with -m."
        )
    return raw.pop()


def _rank(
    config: schema.JobConfig, task: Task, rule: AnyRule | None, drafts: Sequence[Recipe]
) -> tuple[str, str | None]:
    """The name of the metric that ranks the job, and any note on why."""
    if config.metric.rank:
        return config.metric.rank, None
    if rule and not all(costs.are_plain for costs in rule.all_costs) and _prices_all(config):
        return "expected_cost", None
    return task.usual_rank(config, gives_scores=all(draft.may_give_scores for draft in drafts))


def _prices_all(config: schema.JobConfig) -> bool:
    """A target that is reached by rejecting leaves the cost undefined, unless a reject has a price."""
    return config.decision.metric != "accepted_error" or config.cost.reject is not None


def _notes(config: schema.JobConfig, task: Task, drafts: Sequence[Recipe]) -> list[str]:
    notes = [*task.dataset.notes, *supervising.notes(config)]
    if len(task.spare_rows) and config.supervision.method == "supervised":
        cure = " supervision=self_training learns from them too." if task.semi_supervised else ""
        notes.append(f"Left out: {counted(len(task.spare_rows), 'row')} with no target.{cure}")
    if config.metric.unit == "group":
        notes.append(
            "Each group gets one decision, from the mean over its rows, so the figures count groups."
        )
    buys_columns = any(draft.adapter.declared("takes_stakes", False) for draft in drafts)
    if not config.preprocess.raw and not buys_columns and all(draft.takes == "table" for draft in drafts):
        notes.append(
            "The pipeline takes columns by name, so it gets the table as read, as with preprocess=raw."
        )
    return notes
