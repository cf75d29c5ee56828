"""What the learners say about a split's test rows, before any calibration: from the cache, or from a fit."""

import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from prexp.core.dataset import Inputs
from prexp.core.prediction import Prediction
from prexp.core.split import Split
from prexp.core.warning_counts import counted_warnings
from prexp.fitting.effort import EFFORT, Work
from prexp.fitting.model import Fitter, Model, families
from prexp.fitting.recipe import Recipe
from prexp.fitting.remembering import remembered
from prexp.fitting.shuffling import Shuffles
from prexp.fitting.subset import Subset
from prexp.fitting.task import Task


class Extras(NamedTuple):
    """What each model is asked about besides its test rows."""

    training_rows: bool = False
    shuffles: Shuffles | None = None


NO_EXTRAS = Extras()


def raw_predictions(
    task: Task, split: Split, recipes: Sequence[Recipe], extras: Extras, probe: Inputs | None
) -> dict[str, Prediction]:
    """By the key of each of the plain recipes."""
    test = task.subset(split.test)
    seen = task.subset(split.train) if extras.training_rows else None
    grid = None if probe is None else Subset.of(probe)

    def ask(models: Sequence[Model]) -> list[Prediction]:
        shuffled: list[list[Prediction]] = [[] for _ in models]
        for inputs in extras.shuffles.inputs(split.test) if extras.shuffles else ():
            subset = test.whole.rearranged(inputs)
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

    asked = () if extras == NO_EXTRAS else (extras.training_rows, extras.shuffles and extras.shuffles.key)
    return remembered(task, split, recipes, asked, partial(fit_and_ask, task, split, ask))


def fit_and_ask(
    task: Task, split: Split, ask: Callable[[Sequence[Model]], list[Prediction]], recipes: Sequence[Recipe]
) -> dict[str, Prediction]:
    """One fit at a time, so that only its models are in memory."""
    fitter, found = Fitter(task, split), {}
    for family in families(recipes):
        with counted_warnings() as warned:
            started = time.perf_counter()
            models = fitter.models(family)
            fitted = time.perf_counter()
            predictions = ask(models)
        effort = {uuid.uuid4().hex: Work(fitted - started, time.perf_counter() - fitted, dict(warned))}
        for recipe, prediction in zip(family, predictions, strict=True):
            first, *others = prediction.facts
            found[recipe.key] = replace(prediction, facts=(first | {EFFORT: effort}, *others))
    return found
