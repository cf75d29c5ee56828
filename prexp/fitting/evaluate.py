"""The one loop over splits. Calibration and selection call it again on splits of a training part."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.core.prediction import Prediction, joined
from prexp.core.split import Split
from prexp.fitting import leave_one_out
from prexp.fitting.calibration import CALIBRATORS, Calibrator
from prexp.fitting.model import Model, fit_learners
from prexp.fitting.recipe import Recipe
from prexp.fitting.selection import AnyRecipe, Selection
from prexp.fitting.subset import Subset
from prexp.fitting.task import Task
from prexp.metrics.assessment import members_of

R = TypeVar("R", bound=AnyRecipe)


def evaluate(
    task: Task,
    splits: Sequence[Split],
    recipes: Sequence[AnyRecipe],
    training: bool = False,
    probe: Inputs | None = None,
) -> dict[str, Prediction]:
    """The prediction of each recipe, by its key. `probe` is put to the first split's models."""
    recipes = _distinct(recipes)
    at_once = not training and leave_one_out.applies(task, splits, recipes)
    parts, remaining = [], splits
    if probe is not None:
        parts.append(_predict(task, splits[0], recipes, training, probe))
        remaining = splits[1:]
    if at_once:
        parts.append(leave_one_out.from_one_search(task, remaining, [one.candidates[0] for one in recipes]))
    else:
        parts += [_predict(task, split, recipes, training) for split in remaining]
    return {recipe.key: joined(own) for recipe, own in zip(recipes, zip(*parts, strict=True), strict=True)}


def fit_models(task: Task, split: Split, recipes: Sequence[AnyRecipe]) -> list[Model]:
    """Selects, fits and calibrates on the split's training part."""
    facts = _select(task, split, [recipe for recipe in recipes if isinstance(recipe, Selection)])
    chosen = [recipe.candidates[facts.get(recipe.key, {}).get("choice", 0)] for recipe in recipes]
    models = fit_learners(task, split, chosen)
    calibrators = _calibrate(task, split, dict(zip(chosen, models, strict=True)))
    finished = []
    for recipe, candidate, model in zip(recipes, chosen, models, strict=True):
        if candidate.calibration:
            model = _with_calibrator(model, calibrators.get(candidate.key))
        if isinstance(recipe, Selection):
            kind = "discriminant" if recipe.mixes_kinds else model.kind
            # Choosing makes the family of rules larger than any one candidate's.
            model = replace(model, kind=kind, facts=model.facts | facts[recipe.key] | {"vc_dimension": 0})
        finished.append(model)
    return finished


def _predict(
    task: Task, split: Split, recipes: Sequence[AnyRecipe], training: bool, probe: Inputs | None = None
) -> list[Prediction]:
    test = task.subset(split.test)
    seen = task.subset(split.train) if training else None
    grid = None if probe is None else Subset.of(probe)
    return [
        replace(
            model.predict(test),
            training=model.predict(seen) if seen else None,
            probe=model.predict(grid) if grid else None,
        )
        for model in fit_models(task, split, recipes)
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


def _with_calibrator(model: Model, calibrator: Calibrator | None) -> Model:
    if calibrator is None:
        return replace(model, facts=model.facts | {"calibration": "impossible"})
    outcome = "fitted" if calibrator.changes_scores else "needless"
    return replace(
        model, kind="posterior", calibrator=calibrator, facts=model.facts | {"calibration": outcome}
    )


def _calibrate(task: Task, split: Split, models: dict[Recipe, Model]) -> dict[str, Calibrator]:
    """By each recipe's key. calibration=auto does without where posteriors exist and the rows are too few."""
    calibrators, unfitted = {}, []
    for recipe in _distinct(list(models)):
        if config := recipe.calibration:
            calibrator = CALIBRATORS[config.method](
                config, models[recipe].kind, task.dataset.targets.ndim == 1
            )
            calibrators[recipe.key] = calibrator
            if calibrator.needs_fit:
                unfitted.append(recipe)
    for alike in _grouped(unfitted, lambda one: (one.calibration, one.by_content)):
        splits = _calibration_splits(task, split, alike[0], calibrators[alike[0].key])
        fewest = min((inner.train_size for inner in splits), default=0)
        possible = [one for one in alike if fewest >= max([1, *one.adapter.fewest_rows().values()])]
        for recipe in set(alike) - set(possible):
            _check_optional(calibrators.pop(recipe.key))
        uncalibrated = [replace(recipe, calibration=None) for recipe in possible]
        inner = evaluate(task, splits, uncalibrated) if possible else {}
        for recipe, plain in zip(possible, uncalibrated, strict=True):
            unseen = inner[plain.key]
            calibrators[recipe.key].fit(
                unseen.scores, _members(task, unseen.rows), task.weights_of(unseen.rows)
            )
    return calibrators


def _calibration_splits(task: Task, split: Split, recipe: Recipe, calibrator: Calibrator) -> list[Split]:
    """As few of the inner folds as the calibrator needs."""
    assert recipe.outer
    population = task.population(split.train)
    if population.unit_count < 2:
        return []
    splits = task.inner_splits(
        split, recipe.outer.inner(calibrator.config.folds, population), recipe.by_content
    )
    for count in range(1, len(splits)):
        if calibrator.has_seen_enough(_members(task, np.concatenate([one.test for one in splits[:count]]))):
            return splits[:count]
    return splits


def _check_optional(calibrator: Calibrator) -> None:
    if calibrator.config.method != "auto" or calibrator.kind != "posterior":
        raise UsageError(
            "A training part has too few rows or groups to be split again for calibration. "
            "Raise calibration.folds, or use calibration=softmax."
        )


def _members(task: Task, rows: np.ndarray) -> np.ndarray:
    return members_of(task.dataset.targets[rows], len(task.dataset.classes))


def _distinct(recipes: Sequence[R]) -> list[R]:
    return list({recipe.key: recipe for recipe in recipes}.values())


def _grouped(recipes: Sequence[R], key: Callable[[R], Hashable]) -> list[list[R]]:
    groups: dict[Hashable, list[R]] = {}
    for recipe in recipes:
        groups.setdefault(key(recipe), []).append(recipe)
    return list(groups.values())
