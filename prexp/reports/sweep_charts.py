"""The charts that span the jobs of a sweep."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from prexp.comparison.verdict import Verdict
from prexp.core.record import JobRecord
from prexp.core.settings import setting_name
from prexp.reports.displays import Chart, Ranks, Series, swept_chart
from prexp.reports.fonts import shortened
from prexp.reports.plots.utility import cost_chart, decision_chart
from prexp.reports.spending_chart import spending_charts

# For each file, the sets of metrics that it may show together. It shows the first set that the jobs have.
_TOGETHER: dict[str, list[tuple[str, ...]]] = {
    "generalisation.png": [
        ("error_rate", "train_error", "vapnik_bound"),
        ("error_rate", "train_error"),
        ("rmse", "train_rmse"),
    ],
    "bias_variance.png": [("mse", "squared_bias", "variance"), ("error_rate", "bias", "variance")],
    "supervision.png": [("accuracy", "supervised_accuracy")],
    "error_reject.png": [("error_rate", "reject_rate")],
    "silhouette.png": [("silhouette",)],
}
_CURVES = {
    "roc": ("ROC", "False-positive rate", "True-positive rate"),
    "pr": ("Precision and recall", "Recall", "Precision"),
}
_UTILITY_CURVES = {"cost_curve": cost_chart, "decision_curve": decision_chart}
_MOST_OVERLAID = 12


def sweep_displays(verdict: Verdict) -> dict[str, Chart | Ranks]:
    """By file name. There are none for fewer than two ranked jobs."""
    places = zip_longest(*(ranking.standings for ranking in verdict.rankings))
    best_first = [one.record for place in places for one in place if one]
    if len(best_first) < 2:
        return {}
    records = sorted(best_first, key=lambda one: one.position)
    ranked_by = [ranking.metric for ranking in verdict.rankings]
    lead = "expected_cost" if "expected_cost" in ranked_by else ranked_by[0]
    displays: dict[str, Chart | Ranks] = {"sweep.png": _metric_chart(records, lead)}
    for name, options in _TOGETHER.items():
        for metrics in options:
            if metrics != (lead,) and all(_any_has(records, metric) for metric in metrics):
                displays[name] = _metrics_chart(records, metrics)
                break
    displays |= curve_charts(best_first) | spending_charts(records)
    if verdict.ranks:
        displays["critical_difference.png"] = verdict.ranks
    return displays


def curve_charts(best_first: Sequence[JobRecord]) -> dict[str, Chart]:
    """roc.png and the like, from the records. Each further positive class gets its own: roc_2.png, ..."""
    charts = {}
    for curve in (*_CURVES, *_UTILITY_CURVES):
        together: dict[object, list[JobRecord]] = {}
        for record in best_first:
            if curve in record.curves:
                # What a score is worth depends on how common the class is.
                data = record.data.problem if curve in _UTILITY_CURVES else None
                together.setdefault((record.positive, data), []).append(record)
        for number, records in enumerate(together.values(), 1):
            name = curve if number == 1 else f"{curve}_{number}"
            charts[f"{name}.png"] = _overlaid(records, curve)
    return charts


def _any_has(records: Sequence[JobRecord], metric: str) -> bool:
    return any(one.metrics.get(metric) for one in records)


def _metric_chart(records: Sequence[JobRecord], metric: str, with_spread: bool = True) -> Chart:
    title = f"{metric} of each job"
    spreads = [one.spreads.get(metric, 0) for one in records]
    # Under leave-one-out the spread is that of single rows, and would hide the means.
    if not with_spread or any(one.splits.method == "loo" for one in records):
        spreads = [0] * len(records)
    elif any(metric in one.spreads for one in records):
        title = f"{metric} (± sd over splits)"
    settings = [one.varied or {"job": one.name} for one in records]
    values = np.array([one.metrics.get(metric) for one in records], float)
    return swept_chart(title, metric, settings, values, spreads)


def _metrics_chart(records: Sequence[JobRecord], metrics: Sequence[str]) -> Chart:
    if len(metrics) == 1:
        return _metric_chart(records, metrics[0])
    charts = {metric: _metric_chart(records, metric, with_spread=False) for metric in metrics}
    series = [
        replace(one, label=f"{metric} {one.label}".strip())
        for metric, chart in charts.items()
        for one in chart.series
    ]
    return replace(charts[metrics[0]], title=", ".join(metrics), y_label="", series=series)


def _overlaid(best_first: Sequence[JobRecord], curve: str) -> Chart:
    """Of jobs with one positive class. Those with the same scores have one curve."""
    alike: dict[object, list[JobRecord]] = {}
    for record in best_first:
        x, y = record.curves[curve]
        alike.setdefault((tuple(x), tuple(y)), []).append(record)
    kept = sorted(list(alike.values())[:_MOST_OVERLAID], key=lambda jobs: jobs[0].position)
    series = []
    for jobs in kept:
        x, y = jobs[0].curves[curve]
        series.append(Series(_common_name(jobs), np.array(x, float), np.array(y, float)))
    positive = best_first[0].positive
    if curve in _UTILITY_CURVES:
        chart = _UTILITY_CURVES[curve](positive or "", series)
    else:
        title, x_label, y_label = _CURVES[curve]
        title += ", macro mean" if positive is None else f" for '{shortened(positive, 20)}'"
        chart = Chart(title, x_label, y_label, series, unit=True)
    if len(kept) < len(alike):
        return replace(chart, title=f"{chart.title} (the best {len(kept)} of {len(alike)})")
    return chart


def _common_name(jobs: Sequence[JobRecord]) -> str:
    first, *others = jobs
    if not others:
        return first.name
    common = {
        key: value
        for key, value in first.varied.items()
        if all(one.varied.get(key) == value for one in others)
    }
    if common:
        return f"{setting_name(common)} ({len(jobs)} jobs)"
    return f"{first.name} and {len(others)} more"
