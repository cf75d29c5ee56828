"""Leave-one-out k-NN from one search, where leaving a row out changes nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from prexp.core.matrices import is_sparse
from prexp.core.prediction import Prediction
from prexp.core.split import Split
from prexp.fitting.model import Model
from prexp.fitting.raw_predictions import fit_and_ask
from prexp.fitting.recipe import Recipe
from prexp.fitting.remembering import remembered
from prexp.fitting.selection import AnyRecipe
from prexp.fitting.task import Task
from prexp.learners.neighbours import KNN, KNNRegressor


def applies(task: Task, splits: Sequence[Split], recipes: Sequence[AnyRecipe]) -> bool:
    single_rows = all(split.pool_holds_test and len(split.test) == 1 for split in splits)
    return len(splits) > 1 and single_rows and all(_fits_nothing(task, recipe) for recipe in recipes)


def _fits_nothing(task: Task, recipe: AnyRecipe) -> bool:
    if not isinstance(recipe, Recipe) or recipe.supervision.method != "supervised":
        return False
    if recipe.calibration or recipe.threshold_folds or task.dataset.inputs.positions is not None:
        return False
    learner, inputs = recipe.learner.prototype, task.dataset.inputs
    if type(learner) not in (KNN, KNNRegressor) or not task.supervised or learner.distance == "mahalanobis":
        return False
    if recipe.takes != "vectors":
        return recipe.takes != "table"
    only_numbers = inputs.structures is None and not inputs.categories.size and not inputs.texts.size
    unchanged = recipe.encoding.scale == "none" and not recipe.steps and not is_sparse(inputs.numbers)
    return only_numbers and unchanged and not np.isnan(inputs.numbers.sum())


def from_one_search(task: Task, splits: Sequence[Split], recipes: Sequence[Recipe]) -> list[Prediction]:
    pool, rows = splits[0].pool, np.concatenate([split.test for split in splits])
    whole = Split(splits[0].seed, rows, pool)
    predict = partial(fit_and_ask, task, whole, partial(_left_out, task, whole))
    # Its own seed sets it apart from a split that really tests on its training rows.
    found = remembered(task, replace(whole, seed=-1), recipes, (), predict)
    return [found[recipe.key] for recipe in recipes]


def _left_out(task: Task, whole: Split, models: Sequence[Model]) -> list[Prediction]:
    pool, rows, fit = whole.pool, whole.test, models[0].fit
    # Each baseline is a mean over the rows, so one row's part can be taken out of it.
    own = np.array([task.baseline(alone) for alone in rows[:, None]])
    baselines = ((models[0].baseline * len(pool) - own) / (len(pool) - 1)).round(14)
    left_out = fit.estimator.left_out_scores(np.searchsorted(pool, rows), fit.variants)
    features, predictions = models[0].stage.features(task.subset(rows)), []
    for model in models:
        scores = fit.shaped(left_out[model.variant])
        facts = (fit.facts(features, scores),) * len(rows)
        predictions.append(Prediction(rows, np.ones(len(rows), int), scores, model.kind, baselines, facts))
    return predictions
