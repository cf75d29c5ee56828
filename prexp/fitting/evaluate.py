"""The one loop over splits. Calibration and selection call it again on splits of a training part."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.core.prediction import HELD_OUT, Prediction, ScoreKind, joined
from prexp.core.split import Split
from prexp.fitting import leave_one_out
from prexp.fitting.calibration import CALIBRATORS
from prexp.fitting.effort import EFFORT, effort_of
from prexp.fitting.model import Correction, Fitter, Model
from prexp.fitting.raw_predictions import NO_EXTRAS, Extras, raw_predictions
from prexp.fitting.recipe import Recipe
from prexp.fitting.selection import AnyRecipe, Choice, Chooser, Selection
from prexp.fitting.surroundings import held_out_in_context, in_context, widened
from prexp.fitting.task import Task
from prexp.metrics.assessment import members_of

R = TypeVar("R", bound=AnyRecipe)
T = TypeVar("T")


class _Settled(NamedTuple):
    """What inner splits have settled about a recipe or a selection, in one training part."""

    candidate: Recipe
    held_out: Prediction | None  # the inner models' prediction, for a calibrator or a threshold
    choice: Choice | None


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


def fit_model(task: Task, split: Split, recipe: AnyRecipe) -> Model:
    """Selects, fits and calibrates on the split's training part."""
    split = task.weighty(split)
    (settled,) = _settled(task, split, [recipe])
    (model,) = Fitter(task, split).models([settled.candidate])
    calibration = _calibration(task, model.kind, settled)
    correction = _with_choice(_with_held_out(task, settled, calibration), recipe, settled.choice)
    return replace(
        model, kind=correction.kind, calibrator=correction.calibrator, facts=model.facts | correction.facts
    )


def _predict(
    task: Task, split: Split, recipes: Sequence[AnyRecipe], extras: Extras, probe: Inputs | None = None
) -> list[Prediction]:
    split = task.weighty(split)
    settled = _settled(task, split, recipes)
    plain = _distinct([one.candidate.plain for one in settled])
    raws = raw_predictions(task, widened(task, split), plain, extras, probe)
    calibrations: dict[str, Correction] = {}  # which all contexts share
    corrections: dict[str, Correction] = {}
    predictions = []
    for recipe, one in zip(recipes, settled, strict=True):
        raw = raws[one.candidate.plain.key]
        if one.candidate.key not in corrections:
            alone = replace(one.candidate, context=None) if one.candidate.context else one.candidate
            if alone.key not in calibrations:
                calibrations[alone.key] = _calibration(task, raw.kind, one)
            corrections[one.candidate.key] = _with_held_out(task, one, calibrations[alone.key])
        correction = _with_choice(corrections[one.candidate.key], recipe, one.choice)
        effort = {**effort_of(filter(None, [raw, one.held_out])), **(one.choice.effort if one.choice else {})}
        corrected = correction._replace(facts=correction.facts | {EFFORT: effort}).of(raw)
        predictions.append(in_context(task, split, one.candidate, corrected))
    return predictions


def _settled(task: Task, split: Split, recipes: Sequence[AnyRecipe]) -> list[_Settled]:
    choices = _select(task, split, [recipe for recipe in recipes if isinstance(recipe, Selection)])
    chosen = [choices[one.key].recipe if isinstance(one, Selection) else one for one in recipes]
    held_out = _held_out(task, split, _distinct(chosen))
    return [
        _Settled(candidate, held_out.get(candidate.key), choices.get(recipe.key))
        for recipe, candidate in zip(recipes, chosen, strict=True)
    ]


def _select(task: Task, split: Split, selections: Sequence[Selection]) -> dict[str, Choice]:
    """The searches go in step, so that those of different jobs share their fits."""
    choosers = [Chooser(selection, task, split) for selection in selections]
    while waiting := [chooser for chooser in choosers if chooser.round]:
        for alike in _grouped(waiting, lambda one: (one.splitter.model_dump_json(), one.by_content)):
            splits = task.inner_splits(split, alike[0].splitter, alike[0].by_content)
            inner = attempted(
                partial(evaluate, task, splits), [recipe for chooser in alike for recipe in chooser.recipes]
            )
            for chooser in alike:
                chooser.tell(inner)
    return {chooser.selection.key: chooser.choice() for chooser in choosers}


def attempted(
    predict: Callable[[Sequence[R]], Mapping[str, Prediction]], recipes: Sequence[R]
) -> Mapping[str, Prediction | Exception]:
    """By each recipe's key. If they fail together, each is tried alone."""
    recipes = _distinct(recipes)
    try:
        return predict(recipes)
    except Exception as error:
        if len(recipes) == 1:
            return {recipes[0].key: error}
    return {recipe.key: attempted(predict, [recipe])[recipe.key] for recipe in recipes}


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
        plain = [recipe.inner for recipe in possible]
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


def _with_held_out(task: Task, settled: _Settled, correction: Correction) -> Correction:
    """With the inner models' prediction, where a threshold is to be fitted on it."""
    candidate, inner = settled.candidate, settled.held_out
    if not candidate.threshold_folds:
        return correction
    if inner is None:
        raise UsageError(
            "A training part has too few rows or groups to be split again for the threshold of "
            "decision=target. Bring more data, or use decision=bayes."
        )
    if candidate.context:
        held_out = held_out_in_context(task, candidate, correction.calibrator, inner)
        return correction._replace(facts=correction.facts | {HELD_OUT: held_out})
    scores = correction.calibrator.posteriors(inner.scores) if correction.calibrator else inner.scores
    held_out = replace(inner, scores=scores, kind=correction.kind, own_decisions=None)
    return correction._replace(facts=correction.facts | {HELD_OUT: held_out})


def _calibration(task: Task, kind: ScoreKind, settled: _Settled) -> Correction:
    """`kind` is that of the raw scores. calibration=auto leaves posteriors alone if the rows are too few."""
    config, inner = settled.candidate.calibration, settled.held_out
    if config is None:
        return Correction(kind, None, {})
    calibrator = CALIBRATORS[config.method](config, kind, task.dataset.targets.ndim == 1)
    if inner:
        calibrator.fit(inner.scores, _members(task, inner.rows), task.weights_of(inner.rows))
    elif config.method == "auto" and kind == "posterior":
        return Correction(kind, None, {"calibration": "impossible"})
    elif calibrator.needs_fit:
        raise UsageError(
            "A training part has too few rows or groups to be split again for calibration. "
            "Raise calibration.folds, or use calibration=softmax."
        )
    outcome = "fitted" if calibrator.changes_scores else "needless"
    return Correction("posterior", calibrator, {"calibration": outcome})


def _with_choice(correction: Correction, recipe: AnyRecipe, choice: Choice | None) -> Correction:
    if not isinstance(recipe, Selection) or choice is None:
        return correction
    kind = "discriminant" if recipe.mixes_kinds else correction.kind
    # Choosing makes the family of rules larger than any one candidate's.
    return Correction(kind, correction.calibrator, correction.facts | choice.facts | {"vc_dimension": 0})


def _members(task: Task, rows: np.ndarray) -> np.ndarray:
    return members_of(task.dataset.targets[rows], len(task.dataset.classes))


def _distinct(recipes: Sequence[R]) -> list[R]:
    return list({recipe.key: recipe for recipe in recipes}.values())


def _grouped(members: Sequence[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return list(groups.values())
