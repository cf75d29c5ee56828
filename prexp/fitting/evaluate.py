"""The one loop over splits. Calibration and selection call it again on splits of a training part."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.core.prediction import Prediction, joined
from prexp.core.split import Split
from prexp.fitting import leave_one_out
from prexp.fitting.calibration import Calibrator
from prexp.fitting.models import Model, fit_learners
from prexp.fitting.recipe import AnyRecipe, Recipe, Selection
from prexp.fitting.selection import choose
from prexp.fitting.work import Query, Work

R = TypeVar("R", bound=AnyRecipe)


def evaluate(
    work: Work,
    splits: Sequence[Split],
    recipes: Sequence[AnyRecipe],
    training: bool = False,
    probe: Inputs | None = None,
) -> dict[str, Prediction]:
    """The prediction of each recipe, by its key. `probe` is put to the first split's models."""
    recipes = _distinct(recipes)
    quick = not training and leave_one_out.applies(work, splits, recipes)
    singly = splits[: probe is not None] if quick else splits
    parts = [_predict(work, split, recipes, training, None if i else probe) for i, split in enumerate(singly)]
    if quick:
        parts.append(leave_one_out.evaluate(work, splits[len(singly) :], cast("list[Recipe]", recipes)))
    return {recipe.key: joined(own) for recipe, own in zip(recipes, zip(*parts, strict=True), strict=True)}


def fit_models(work: Work, split: Split, recipes: Sequence[AnyRecipe]) -> list[Model]:
    facts = _select(work, split, [recipe for recipe in recipes if isinstance(recipe, Selection)])
    chosen = [recipe.candidates[facts.get(recipe.key, {}).get("choice", 0)] for recipe in recipes]
    calibrators = _calibrate(work, split, _distinct(chosen))
    return [
        replace(model, kind=recipe.kind, calibrator=calibrators.get(one.key), facts=facts.get(recipe.key, {}))
        for recipe, one, model in zip(recipes, chosen, fit_learners(work, split, chosen), strict=True)
    ]


def _predict(
    work: Work, split: Split, recipes: Sequence[AnyRecipe], training: bool, probe: Inputs | None
) -> list[Prediction]:
    test, extras = work.query(split.test), {}
    if training:
        extras["training"] = work.query(split.train)
    if probe is not None:
        extras["probe"] = Query.of(probe)
    predictions = []
    for model in fit_models(work, split, recipes):
        asked: dict[str, Any] = {name: model.predict(query) for name, query in extras.items()}
        predictions.append(replace(model.predict(test), **asked))
    return predictions


def _select(work: Work, split: Split, selections: Sequence[Selection]) -> dict[str, dict[str, Any]]:
    facts = {}
    for splitter in dict.fromkeys(selection.config.splitter for selection in selections):
        alike = [selection for selection in selections if selection.config.splitter == splitter]
        candidates = [candidate for selection in alike for candidate in selection.candidates]
        inner = evaluate(work, work.inner_splits(split, splitter, "selection.splitter"), candidates)
        for selection in alike:
            facts[selection.key] = choose(work, selection, [inner[one.key] for one in selection.candidates])
    return facts


def _calibrate(work: Work, split: Split, recipes: Sequence[Recipe]) -> dict[str, Calibrator]:
    calibrators = {
        recipe.key: Calibrator(recipe.calibration, recipe.raw_kind, work.task.exclusive)
        for recipe in recipes
        if recipe.calibration
    }
    unfitted = [recipe for recipe in recipes if recipe.calibration and calibrators[recipe.key].needs_fit]
    for folds in dict.fromkeys(calibrators[recipe.key].config.folds for recipe in unfitted):
        raw = {
            one.key: replace(one, calibration=None)
            for one in unfitted
            if calibrators[one.key].config.folds == folds
        }
        if (units := work.population(split.train).unit_count) < 2:
            raise UsageError(
                "Calibration needs at least 2 groups in each training part. Use calibration=softmax."
            )
        splitter = schema.KFold(method="kfold", folds=min(folds, units))
        inner = evaluate(work, work.inner_splits(split, splitter, "calibration"), list(raw.values()))
        for key, recipe in raw.items():
            unseen = inner[recipe.key]
            calibrators[key].fit(unseen.scores, work.task.members(work.dataset, unseen.rows))
    return calibrators


def _distinct(recipes: Sequence[R]) -> list[R]:
    return list({recipe.key: recipe for recipe in recipes}.values())
