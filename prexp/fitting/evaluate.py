"""The one loop over splits. Calibration and selection call it again on splits of a training part."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.core.prediction import HELD_OUT, Prediction, joined
from prexp.core.split import Split
from prexp.fitting import leave_one_out
from prexp.fitting.calibration import CALIBRATORS
from prexp.fitting.model import Model, fit_learners
from prexp.fitting.recipe import Recipe
from prexp.fitting.selection import AnyRecipe, Selection
from prexp.fitting.shuffling import Shuffles
from prexp.fitting.subset import Subset
from prexp.fitting.task import Task
from prexp.metrics.assessment import members_of

R = TypeVar("R", bound=AnyRecipe)


class Extras(NamedTuple):
    """What each model is asked about besides its test rows."""

    training_rows: bool = False
    shuffles: Shuffles | None = None


NO_EXTRAS = Extras()


def evaluate(
    task: Task,
    splits: Sequence[Split],
    recipes: Sequence[AnyRecipe],
    extras: Extras = NO_EXTRAS,
    probe: Inputs | None = None,
) -> dict[str, Prediction]:
    """The prediction of each recipe, by its key. `probe` is put to the first split's models."""
    recipes = _distinct(recipes)
    at_once = extras == NO_EXTRAS and leave_one_out.applies(task, splits, recipes)
    parts, remaining = [], splits
    if probe is not None:
        parts.append(_predict(task, splits[0], recipes, extras, probe))
        remaining = splits[1:]
    if at_once:
        parts.append(leave_one_out.from_one_search(task, remaining, [one.candidates[0] for one in recipes]))
    else:
        parts += [_predict(task, split, recipes, extras) for split in remaining]
    return {recipe.key: joined(own) for recipe, own in zip(recipes, zip(*parts, strict=True), strict=True)}


def fit_models(task: Task, split: Split, recipes: Sequence[AnyRecipe]) -> list[Model]:
    """Selects, fits and calibrates on the split's training part."""
    split = task.weighty(split)
    facts = _select(task, split, [recipe for recipe in recipes if isinstance(recipe, Selection)])
    chosen = [recipe.candidates[facts.get(recipe.key, {}).get("choice", 0)] for recipe in recipes]
    models = fit_learners(task, split, chosen)
    held_out = _held_out(task, split, _distinct(chosen))
    calibrated: dict[str, Model] = {}
    finished = []
    for recipe, candidate, model in zip(recipes, chosen, models, strict=True):
        inner = held_out.get(candidate.key)
        if candidate.key not in calibrated:
            calibrated[candidate.key] = _calibrated(task, model, candidate.calibration, inner)
        model = calibrated[candidate.key]
        if isinstance(recipe, Selection):
            kind = "discriminant" if recipe.mixes_kinds else model.kind
            # Choosing makes the family of rules larger than any one candidate's.
            model = replace(model, kind=kind, facts=model.facts | facts[recipe.key] | {"vc_dimension": 0})
        if candidate.threshold_folds:
            model = _with_held_out(model, inner)
        finished.append(model)
    return finished


def _predict(
    task: Task, split: Split, recipes: Sequence[AnyRecipe], extras: Extras, probe: Inputs | None = None
) -> list[Prediction]:
    models, test = fit_models(task, split, recipes), task.subset(split.test)
    seen = task.subset(split.train) if extras.training_rows else None
    grid = None if probe is None else Subset.of(probe)
    shuffled: list[list[Prediction]] = [[] for _ in models]
    for inputs in extras.shuffles.inputs(split.test) if extras.shuffles else ():
        subset = Subset.of(inputs)
        for model, own in zip(models, shuffled, strict=True):
            own.append(replace(model.predict(subset), rows=split.test))
    return [
        replace(
            model.predict(test),
            training=model.predict(seen) if seen else None,
            probe=model.predict(grid) if grid else None,
            shuffled=tuple(own),
        )
        for model, own in zip(models, shuffled, strict=True)
    ]


def _select(task: Task, split: Split, selections: Sequence[Selection]) -> dict[str, dict[str, Any]]:
    facts = {}
    for alike in _grouped(selections, lambda one: (one.splitter.model_dump_json(), one.by_content)):
        splits = task.inner_splits(split, alike[0].splitter, alike[0].by_content)
        inner = evaluate(
            task, splits, [candidate for selection in alike for candidate in selection.candidates]
        )
        for selection in alike:
            facts[selection.key] = selection.choose(task, [inner[one.key] for one in selection.candidates])
    return facts


def _held_out(task: Task, split: Split, recipes: Sequence[Recipe]) -> dict[str, Prediction]:
    """The inner models' predictions, by the key of each recipe that needs them and has the rows for them."""
    wanting = [
        one
        for one in recipes
        if one.threshold_folds or (one.calibration and CALIBRATORS[one.calibration.method].needs_fit)
    ]
    found: dict[str, Prediction] = {}
    for alike in _grouped(wanting, lambda one: (one.calibration, one.threshold_folds, one.by_content)):
        splits = _inner_folds(task, split, alike[0])
        fewest = min((inner.train_size for inner in splits), default=0)
        possible = [one for one in alike if fewest >= max([1, *one.adapter.fewest_rows().values()])]
        plain = [recipe.plain for recipe in possible]
        inner = evaluate(task, splits, plain) if possible else {}
        found |= {recipe.key: inner[one.key] for recipe, one in zip(possible, plain, strict=True)}
    return found


def _inner_folds(task: Task, split: Split, recipe: Recipe) -> list[Split]:
    """All of them for a threshold, and as few as it needs for a calibrator."""
    assert recipe.outer
    population = task.population(split.train)
    if population.unit_count < 2:
        return []
    folds = recipe.calibration.folds if recipe.calibration else recipe.threshold_folds
    splits = task.inner_splits(split, recipe.outer.inner(folds, population), recipe.by_content)
    if recipe.calibration and not recipe.threshold_folds:
        for count in range(1, len(splits)):
            members = _members(task, np.concatenate([one.test for one in splits[:count]]))
            if CALIBRATORS[recipe.calibration.method].has_seen_enough(members):
                return splits[:count]
    return splits


def _calibrated(
    task: Task, model: Model, config: schema.Calibration | None, inner: Prediction | None
) -> Model:
    """calibration=auto does without where posteriors exist and the rows are too few."""
    if config is None:
        return model
    calibrator = CALIBRATORS[config.method](config, model.kind, task.dataset.targets.ndim == 1)
    if inner:
        calibrator.fit(inner.scores, _members(task, inner.rows), task.weights_of(inner.rows))
    elif config.method == "auto" and model.kind == "posterior":
        return replace(model, facts=model.facts | {"calibration": "impossible"})
    elif calibrator.needs_fit:
        raise UsageError(
            "A training part has too few rows or groups to be split again for calibration. "
            "Raise calibration.folds, or use calibration=softmax."
        )
    outcome = "fitted" if calibrator.changes_scores else "needless"
    return replace(
        model, kind="posterior", calibrator=calibrator, facts=model.facts | {"calibration": outcome}
    )


def _with_held_out(model: Model, inner: Prediction | None) -> Model:
    if inner is None:
        raise UsageError(
            "A training part has too few rows or groups to be split again for the threshold of "
            "decision=target. Bring more data, or use decision=bayes."
        )
    scores = model.calibrator.posteriors(inner.scores) if model.calibrator else inner.scores
    held_out = replace(inner, scores=scores, kind=model.kind, own_decisions=None)
    return replace(model, facts=model.facts | {HELD_OUT: held_out})


def _members(task: Task, rows: np.ndarray) -> np.ndarray:
    return members_of(task.dataset.targets[rows], len(task.dataset.classes))


def _distinct(recipes: Sequence[R]) -> list[R]:
    return list({recipe.key: recipe for recipe in recipes}.values())


def _grouped(recipes: Sequence[R], key: Callable[[R], Hashable]) -> list[list[R]]:
    groups: dict[Hashable, list[R]] = {}
    for recipe in recipes:
        groups.setdefault(key(recipe), []).append(recipe)
    return list(groups.values())
