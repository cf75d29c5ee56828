"""From a config to its recipe: the steps, the learner, and whether to calibrate."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from prexp.core import schema
from prexp.core.component import Component
from prexp.core.errors import UsageError
from prexp.decisions import AnyRule
from prexp.fitting.fits import class_weights
from prexp.fitting.recipe import Recipe
from prexp.fitting.task import Task
from prexp.learners.adapters import adapter_of
from prexp.runner import checking, sizing, staking
from prexp.runner.resampling import Resampling
from prexp.splitters import Splitter
from prexp.tasks import task_type_of


def drafted(
    config: schema.JobConfig, outer: Splitter, component: Callable[[schema.Estimator, str], Component]
) -> Recipe:
    """Without calibration, which depends on the data."""
    group, preprocess = config.learner_group, config.preprocess
    learner = component(getattr(config, group), group)
    checking.check_learner_type(group, learner.prototype)
    steps: list[Component] = []
    for name, step in preprocess.steps.items():
        steps += _separated(component(step, f"preprocess.steps.{name}" if name else "preprocess"))
    encoding = schema.Encoding(**{key: getattr(preprocess, key) for key in schema.Encoding.model_fields})
    if config.supervision.method == "supervised":
        kind = task_type_of(config).fit_type(learner.prototype, [], ()).kind
    else:
        kind = "posterior"
    staking.check_has_no_steps(learner, steps)
    takes = _takes(preprocess.raw, encoding, [*steps, learner])
    return Recipe(
        takes,
        encoding,
        tuple(steps),
        learner,
        config.supervision,
        config.row_order == "content",
        kind,
        outer=outer,
        takes_stand_in=config.solvers == "shared",
    )


def _separated(step: Component) -> list[Component]:
    """A pipeline with a sampler is taken apart, since only its parts tell what became of the targets."""
    adapter = adapter_of(step.prototype)
    if not adapter.is_sampler or not adapter.parts:
        return [step]
    parts = [Component({**step.config, "_part_": place}, part) for place, part in enumerate(adapter.parts)]
    return [one for part in parts for one in _separated(part)]


def _takes(raw: bool, encoding: schema.Encoding, parts: Sequence[Component]) -> str:
    first, *later = (adapter_of(part.prototype) for part in parts)
    if not raw and first.takes != "table":
        if wanting := next((part for part in later if part.takes == "table"), None):
            raise UsageError(
                f"{wanting.name} takes columns by name, which prexp's encoding loses. Add preprocess=raw."
            )
        return [first, *later][-1].takes
    unset = [schema.Encoding(scale="none")] if raw else [schema.Encoding(scale="none"), schema.Encoding()]
    if encoding not in unset:
        raise UsageError(
            "A pipeline that gets the table as read does its own encoding and scaling. "
            "Use preprocess=raw, with no key of preprocess but steps."
        )
    return "table"


def calibrated(
    drafts: Sequence[Recipe],
    configs: Sequence[schema.JobConfig],
    rule: AnyRule | None,
    task: Task,
    resampling: Resampling,
) -> list[Recipe]:
    """A job's one recipe, or all the candidates of its selection, each with the calibration that it needs."""
    rule_needs = rule is not None and rule.needs_posteriors
    # Splits that choose differently must still give scores of one kind.
    kinds_differ = len({draft.expected_kind for draft in drafts}) > 1
    is_pooled = rule is not None and configs[0].metric.unit == "group"  # by the mean of the posteriors
    has_context = any(draft.context for draft in drafts)
    rule_needs = rule_needs or has_context
    recipes = []
    for draft, config in zip(drafts, configs, strict=True):
        method, lacks = config.calibration.method, draft.expected_kind != "posterior"
        if method == "none" and rule_needs and lacks and not _may_give_posteriors(draft):
            raise UsageError(
                f"{draft.adapter.name} gives no posteriors, which costs, priors, rejection and context need. "
                "Use calibration=auto, or decision=map or decision=margin with priors=train."
            )
        if method == "auto":
            wanted = (lacks and (kinds_differ or is_pooled)) or (
                rule_needs and not _is_trusted(draft, task, resampling)
            )
        else:
            wanted = method != "none"
        folds = config.calibration.folds if rule and rule.needs_fit else 0
        calibration = config.calibration if wanted else None
        recipe = replace(draft, calibration=calibration, threshold_folds=folds)
        recipes.append(staking.with_stakes(recipe, config, task))
    return recipes


def _may_give_posteriors(recipe: Recipe) -> bool:
    return recipe.expected_kind == "hard" and hasattr(type(recipe.learner.prototype), "predict_proba")


def _is_trusted(recipe: Recipe, task: Task, resampling: Resampling) -> bool:
    """Class weights, samplers and made-up labels bend even those posteriors that are otherwise true."""
    if recipe.expected_kind != "posterior" or recipe.supervision.method != "supervised":
        return False
    if class_weights(recipe.learner.prototype) or any(
        adapter_of(step.prototype).is_sampler for step in recipe.steps
    ):
        return False
    inputs = task.dataset.inputs
    rows = resampling.smallest.train_size
    # Text has about as many terms as there are rows.
    columns = (
        rows if inputs.texts.size or inputs.structures is not None else sizing.widest(recipe, task.dataset)
    )
    return recipe.adapter.has_true_posteriors(rows, columns)
