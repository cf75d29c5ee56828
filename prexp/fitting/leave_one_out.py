"""Leave-one-out k-NN from one search, where leaving a row out changes nothing else."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from prexp.core.prediction import Prediction
from prexp.core.split import Split
from prexp.fitting.models import fit_learners
from prexp.fitting.recipe import AnyRecipe, Recipe
from prexp.fitting.work import Work
from prexp.learners.neighbours import KNN, KNNRegressor


def applies(work: Work, splits: Sequence[Split], recipes: Sequence[AnyRecipe]) -> bool:
    single_rows = all(split.pool_holds_test and len(split.test) == 1 for split in splits)
    return len(splits) > 1 and single_rows and all(_fits_nothing(work, recipe) for recipe in recipes)


def _fits_nothing(work: Work, recipe: AnyRecipe) -> bool:
    if not isinstance(recipe, Recipe) or recipe.calibration or recipe.supervision.method != "supervised":
        return False
    learner, inputs = recipe.learner.prototype, work.dataset.inputs
    if (
        type(learner) not in (KNN, KNNRegressor)
        or not work.task.supervised
        or learner.distance == "mahalanobis"
    ):
        return False
    if learner.takes != "vectors":
        return True
    only_numbers = inputs.structures is None and not inputs.categories.size and not inputs.texts.size
    unchanged = recipe.encoding.scale == "none" and not recipe.steps and not sparse.issparse(inputs.numbers)
    return only_numbers and unchanged and not np.isnan(inputs.numbers.sum())


def evaluate(work: Work, splits: Sequence[Split], recipes: Sequence[Recipe]) -> list[Prediction]:
    pool, rows = splits[0].pool, np.concatenate([split.test for split in splits])
    targets = work.dataset.targets
    # Each baseline is a mean over the rows, so one row's part can be taken out of it.
    own = np.array([work.task.baseline(work.dataset, targets[[row]]) for row in rows])
    query, predictions = work.query(rows), []
    for model in fit_learners(work, Split(splits[0].seed, rows, pool), recipes):
        head = model.head
        left_out = query.once(
            head,
            lambda head=head: head.estimator.left_out_scores(np.searchsorted(pool, rows), head.variants),  # type: ignore[misc]
        )
        baselines = ((model.baseline * len(pool) - own) / (len(pool) - 1)).round(14)
        scores = head.shaped(left_out[model.variant])
        predictions.append(
            Prediction(rows, np.ones(len(rows), int), scores, model.kind, baselines, ({},) * len(rows))
        )
    return predictions
