"""Test rows in their context. A model scores the rows around them too, and those scores are then dropped."""

from dataclasses import replace

import numpy as np

from prexp.context import Context, Known
from prexp.core.dataset import GAP
from prexp.core.errors import UsageError
from prexp.core.prediction import Prediction, joined
from prexp.core.split import Split
from prexp.fitting.calibration import Calibrator
from prexp.fitting.recipe import Recipe
from prexp.fitting.task import Task

# Among the facts of an inner split: that split, and its prediction with the rows around the test rows.
_WAITING = "surroundings"


def widened(task: Task, split: Split) -> Split:
    """The split that also asks about the other rows of its test rows' groups.

    It is the same for every context and for none, so that they all have one fit and one set of scores.
    """
    dataset = task.dataset
    if dataset.inputs.positions is None:
        return split
    groups = task.layout.groups
    asked = np.isin(groups, groups[split.test])
    if dataset.times is not None:
        asked &= dataset.times <= dataset.times[split.test].max()
    return replace(split, test=np.flatnonzero(asked), pool=split.train, pool_holds_test=False)


def fitted_context(task: Task, split: Split, context: Context) -> Context:
    """It is given the labels of the training rows, and no others."""
    dataset, train = task.dataset, split.train
    labels = np.full(len(dataset), GAP)
    labels[train] = dataset.targets[train]
    given = task.weights_of(train)
    weights = np.zeros(len(dataset))
    weights[train] = 1 if given is None else given
    return context.fitted(Known(task.layout, labels, weights, task.baseline(train)))


def in_context(task: Task, split: Split, recipe: Recipe, wide: Prediction) -> Prediction:
    """From the prediction of the `widened` split to that of its test rows."""
    if task.dataset.inputs.positions is None:
        return wide
    if recipe.defers_context:
        own = _tested(wide, split)
        return replace(own, facts=(own.facts[0] | {_WAITING: (split, wide)},))
    if recipe.context:
        wide = _corrected(task, fitted_context(task, split, recipe.context), wide)
    return _tested(wide, split)


def held_out_in_context(
    task: Task, recipe: Recipe, calibrator: Calibrator | None, inner: Prediction
) -> Prediction:
    """For a threshold. The context comes after calibration, which had to wait for all the inner splits."""
    parts = []
    for facts in inner.facts:
        split, wide = facts[_WAITING]
        if calibrator:
            wide = replace(wide, scores=calibrator.posteriors(wide.scores), kind="posterior")
        parts.append(in_context(task, split, recipe, wide))
    return joined(parts)


def _corrected(task: Task, context: Context, prediction: Prediction) -> Prediction:
    if prediction.kind != "posterior":
        raise UsageError("A context needs posteriors, and this classifier has none. Use calibration=auto.")
    training = prediction.training
    return replace(
        _among(task, context, prediction),
        probe=None,  # whose points have no neighbours
        training=training and _among(task, context, training, prediction),
        shuffled=tuple(_among(task, context, one) for one in prediction.shuffled),
    )


def _among(task: Task, context: Context, asked: Prediction, *around: Prediction) -> Prediction:
    """The rows that are asked about, in the context of each other and of any rows around them."""
    parts = (asked, *around)
    rows, firsts = np.unique(np.concatenate([part.rows for part in parts]), return_index=True)
    own = np.concatenate([part.scores for part in parts])[firsts]
    posteriors = context.posteriors(own, asked.baselines[0], task.layout.take(rows))
    return replace(asked, scores=posteriors[np.searchsorted(rows, asked.rows)], own_decisions=None)


def _tested(wide: Prediction, split: Split) -> Prediction:
    chosen = np.isin(wide.rows, split.test)
    shuffled = tuple(one.take(chosen) for one in wide.shuffled)
    return replace(wide.take(chosen), training=wide.training, probe=wide.probe, shuffled=shuffled)
