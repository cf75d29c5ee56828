"""Chooses among candidates by how they did on inner splits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from prexp.core.errors import UsageError
from prexp.core.prediction import Prediction
from prexp.core.settings import setting_name, shown
from prexp.fitting.recipe import Selection
from prexp.fitting.work import Work
from prexp.reports.displays import Display, Table, swept_chart

_LEARNER_KEYS_SIMPLER_WHEN_LARGER = (
    *("k", "alpha", "bandwidth", "shrinkage", "regularisation", "smoothing", "epsilon"),
    *("min_samples_leaf", "min_samples_split", "ccp_alpha", "l2_regularization"),
)


def choose(work: Work, selection: Selection, predictions: Sequence[Prediction]) -> dict[str, Any]:
    """The position of the candidate chosen, and each one's metric. Of equal ones, the first is chosen."""
    name = selection.metric
    measures = [
        work.task.assessment(work, judge, prediction).measures([name])[name]
        for judge, prediction in zip(selection.judges, predictions, strict=True)
    ]
    values = np.array([measure.value for measure in measures])
    if np.isnan(values).all():
        raise UsageError(f"selection.metric={name} is undefined for every candidate. Choose another metric.")
    losses = -values if selection.judges[0].greater_is_better(name) else values
    choice = int(np.nanargmin(losses.round(12)))
    if selection.config.choose == "one_se":
        error = (measures[choice].spread or 0) / np.sqrt(len(predictions[choice].sizes))
        near = np.flatnonzero(losses <= losses[choice] + error + 1e-12)
        choice = min(near.tolist(), key=lambda place: _complexity(selection.settings, place))
    return {"choice": choice, "validation": values.tolist()}


def _complexity(settings: Sequence[dict[str, Any]], place: int) -> list[float]:
    """Numbers by what they mean; anything else is simpler the earlier the grid lists it."""
    order = []
    for key in dict.fromkeys(key for setting in settings for key in setting):
        values, own = [setting[key] for setting in settings if key in setting], settings[place].get(key)
        if key not in settings[place]:
            order.append(0.0)
        elif all(isinstance(value, int | float) for value in values):
            group, _, leaf = key.rpartition(".")
            larger_is_simpler = leaf in _LEARNER_KEYS_SIMPLER_WHEN_LARGER and not group.startswith(
                "preprocess"
            )
            order.append((-1 if larger_is_simpler else 1) * settings[place][key])
        else:
            order.append(values.index(own))
    return order


def choices(selection: Selection, prediction: Prediction) -> list[dict[str, Any]]:
    return [selection.settings[facts["choice"]] for facts in prediction.facts]


def selection_displays(selection: Selection, prediction: Prediction) -> dict[str, Display]:
    settings, metric = list(selection.settings), selection.metric
    curves = np.array([facts["validation"] for facts in prediction.facts])
    keys = list(dict.fromkeys(key for setting in settings for key in setting))
    spreads = curves.std(axis=0, ddof=1) if len(curves) > 1 else np.zeros(len(settings))
    chosen = [
        [split, *(shown(setting[key]) if key in setting else None for key in keys)]
        for split, setting in enumerate(choices(selection, prediction))
    ]
    return {
        "selection.csv": Table(["split", *keys], chosen),
        "validation_curve.csv": Table(
            ["split", "candidate", metric],
            [
                [split, setting_name(settings[place]), value]
                for (split, place), value in np.ndenumerate(curves)
            ],
        ),
        "validation_curve.png": swept_chart(
            "Validation curve (mean ± sd over outer splits)", metric, settings, curves.mean(axis=0), spreads
        ),
    }
