"""What a search tried in each training part."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from prexp.core import schema
from prexp.core.prediction import Prediction
from prexp.core.settings import shown
from prexp.fitting.search import Setting
from prexp.fitting.selection import Selection
from prexp.metrics import Metric
from prexp.reports.displays import Chart, Display, Series, Table

_MOST_KEYS = 4


def search_displays(selection: Selection, prediction: Prediction) -> dict[str, Display]:
    assert selection.tuning
    splits = prediction.facts
    keys = list(dict.fromkeys(key for facts in splits for setting in facts["settings"] for key in setting))

    def cells(setting: Setting) -> list[object]:
        return [_cell(setting[key]) if key in setting else None for key in keys]

    chosen = [[split, *cells(setting)] for split, setting in enumerate(selection.choices(prediction))]
    trials = []
    for split, facts in enumerate(splits):
        tried = zip(facts["settings"], facts["shares"], facts["validation"], facts["failures"], strict=True)
        for number, (setting, share, value, failure) in enumerate(tried):
            figure = None if np.isnan(value) else value
            trials.append(
                [split, number + 1, *cells(setting), share, figure, number == facts["trial"], failure]
            )
    header = ["split", "trial", *keys, "share_of_rows", selection.metric.name, "chosen", "error"]
    return {
        "selection.csv": Table(["split", *keys], chosen),
        "trials.csv": Table(header, trials),
        **_charts(selection.metric, selection.tuning.spaces, splits),
    }


def search_notes(prediction: Prediction) -> list[str]:
    failures = [failure for facts in prediction.facts for failure in facts["failures"]]
    if not (failed := list(filter(None, failures))):
        return []
    return [
        f"{len(failed):,} of {len(failures):,} trials failed, as trials.csv lists. The first: {failed[0]}"
    ]


def _cell(value: object) -> object:
    return value if type(value) in (int, float) else shown(value)


def _charts(
    metric: Metric, spaces: Sequence[schema.Space], splits: Sequence[Mapping[str, Any]]
) -> dict[str, Display]:
    """`splits` has the facts of each. Only trials that had all the rows are shown."""
    values = [np.where(np.equal(facts["shares"], 1), facts["validation"], np.nan) for facts in splits]
    charts: dict[str, Display] = {"search.png": _progress(metric, values)}
    ranges = {key: allowed for space in spaces for key, allowed in space.items() if allowed.values is None}
    for key in list(ranges)[:_MOST_KEYS]:
        tried: list[tuple[float, float]] = []
        chosen: list[tuple[float, float]] = []
        for facts, own in zip(splits, values, strict=True):
            for number, setting in enumerate(facts["settings"]):
                if isinstance(setting.get(key), int | float) and np.isfinite(own[number]):
                    (chosen if number == facts["trial"] else tried).append((setting[key], own[number]))
        series = [
            Series(label, np.array(points)[:, 0], np.array(points)[:, 1], "points")
            for label, points in (("tried", tried), ("chosen in a split", chosen))
            if points
        ]
        if series:
            is_log = ranges[key].log and all(one.x.min() > 0 for one in series)
            title = "The search's trials, on inner splits"
            name = "".join(sign if sign.isalnum() else "_" for sign in key)
            charts[f"search_{name}.png"] = Chart(title, key, metric.name, series, log_x=is_log)
    return charts


def _progress(metric: Metric, values: Sequence[np.ndarray]) -> Chart:
    better = np.fmax if metric.greater_is_better else np.fmin
    # A split whose space ran out early keeps its best.
    bests = np.full((len(values), max(map(len, values))), np.nan)
    for row, own in zip(bests, values, strict=True):
        row[: len(own)] = own
    bests = better.accumulate(bests, axis=1)
    trials = np.arange(1.0, bests.shape[1] + 1)
    known = np.isfinite(bests).all(axis=0)
    series = [
        Series("" if split else "each outer split", trials[known], best[known], "faint")
        for split, best in enumerate(bests[:20] if len(bests) > 1 else ())
    ]
    series.append(Series("mean", trials[known], bests[:, known].mean(axis=0), "markers"))
    return Chart("The best trial so far, on inner splits", "trial", metric.name, series)
