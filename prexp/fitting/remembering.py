"""Keeps raw predictions in the cache on disk, so that a later run needs no fit for them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace

import numpy as np

from prexp.core.digests import digest
from prexp.core.disk_cache import Arrays
from prexp.core.prediction import Prediction
from prexp.core.split import Split
from prexp.fitting.effort import EFFORT, Work
from prexp.fitting.recipe import Recipe
from prexp.fitting.task import Task

_OUTLINE = "outline"  # the array that holds, as JSON, all that is no array


def remembered(
    task: Task,
    split: Split,
    recipes: Sequence[Recipe],
    extras: object,
    predict: Callable[[Sequence[Recipe]], Mapping[str, Prediction]],
) -> dict[str, Prediction]:
    """By each recipe's key. `predict` gets those that the cache lacks.

    `extras` stands for whatever is asked besides the test rows, and is empty where nothing is.
    """
    disk = task.memo.disk
    cacheable = [recipe for recipe in recipes if recipe.code] if disk.folder else []
    if not cacheable:
        return dict(predict(recipes))
    rows = digest(_learnable(task), task.name, split.seed, split.train, split.unlabelled, split.test)
    found = {}
    for recipe in cacheable:
        if arrays := disk.read(digest(rows, recipe.key, recipe.code, extras)):
            found[recipe.key] = _from_cache(arrays)
    missing = [recipe for recipe in recipes if recipe.key not in found]
    made = predict(missing) if missing else {}
    for recipe in missing:
        if recipe.code:
            prediction = made[recipe.key]
            disk.write(digest(rows, recipe.key, recipe.code, extras), _as_arrays(prediction))
            if extras:
                bare = replace(prediction, training=None, shuffled=())
                disk.write(digest(rows, recipe.key, recipe.code, ()), _as_arrays(bare))
    return found | dict(made)


def _learnable(task: Task) -> str:
    """The digest of the data, but for its subgroups, which no fit sees."""
    dataset = task.dataset
    if not dataset.subgroups:
        return dataset.digest
    return task.memo.get((dataset.digest, "learnable"), lambda: replace(dataset, subgroups={}).digest)


def _as_arrays(prediction: Prediction) -> Arrays:
    arrays: dict[str, np.ndarray] = {}

    def outlined(value: object) -> object:
        if isinstance(value, Prediction):
            return {"_prediction_": {field.name: getattr(value, field.name) for field in fields(value)}}
        if isinstance(value, np.generic):
            return value.item()
        assert isinstance(value, np.ndarray), "a raw prediction holds only arrays and JSON"
        name = str(len(arrays))
        arrays[name] = value
        return {"_array_": name}

    outline = json.dumps(prediction, default=outlined).encode()
    return arrays | {_OUTLINE: np.frombuffer(outline, np.uint8)}


def _from_cache(arrays: Arrays) -> Prediction:
    def restored(node: dict) -> object:
        if "_array_" in node:
            return arrays[node["_array_"]]
        if "_prediction_" in node:
            parts = node["_prediction_"]
            parts |= {name: tuple(one) for name, one in parts.items() if isinstance(one, list)}
            return Prediction(**parts)
        if EFFORT in node:
            node[EFFORT] = {fit: Work(*work)._replace(cached=True) for fit, work in node[EFFORT].items()}
        return node

    return json.loads(arrays[_OUTLINE].tobytes(), object_hook=restored)
