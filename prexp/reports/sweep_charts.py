"""The charts that span the jobs of a sweep."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from prexp.comparison.names import Names, common_setting
from prexp.comparison.verdict import Verdict
from prexp.core.record import JobRecord
from prexp.reports.corners import with_corner_views
from prexp.reports.displays import Chart, Ranks, Series, swept_chart
from prexp.reports.fonts import shortened
from prexp.reports.plots.utility import cost_chart, decision_chart
from prexp.reports.spending_chart import spending_charts

# For each file, the sets of metrics that it may show together. It shows the first set that the jobs have.
_TOGETHER: dict[str, list[tuple[str, ...]]] = {
    "generalisation": [
        ("error_rate", "train_error", "vapnik_bound"),
        ("error_rate", "train_error"),
        ("rmse", "train_rmse"),
    ],
    "bias_variance": [("mse", "squared_bias", "variance"), ("error_rate", "bias", "variance")],
    "supervision": [("accuracy", "supervised_accuracy")],
    "error_reject": [("error_rate", "reject_rate")],
    "silhouette": [("silhouette",)],
}
_CURVES = {
    "roc": ("ROC", "False-positive rate", "True-positive rate"),
    "pr": ("Precision and recall", "Recall", "Precision"),
}
_UTILITY_CURVES = {"cost_curve": cost_chart, "decision_curve": decision_chart}
_MOST_OVERLAID = 12
MOST_DATA_SETS = 12  # that get charts across their jobs


def sweep_displays(verdict: Verdict) -> dict[str, Chart | Ranks]:
    """By file name. There are none for fewer than two ranked jobs."""
    best_first = verdict.best_first
    if len(best_first) < 2:
        return {}
    names = verdict.names
    metric_of = {one.record.id: ranking.metric for ranking in verdict.rankings for one in ranking.standings}
    displays: dict[str, Chart | Ranks] = {}
    if verdict.ranks:
        displays["critical_difference.png"] = verdict.ranks
    # Rows or seeds of one source may be an axis, but different sources share no chart.
    sources = _grouped(best_first, _source)
    if all(len(records) == 1 for records in sources):
        sources = _grouped(best_first, lambda one: one.task)
    charts: list[tuple[str, Chart]] = []
    for records in [records for records in sources if len(records) > 1][:MOST_DATA_SETS]:
        ranked_by = [metric_of[one.id] for one in records]
        lead = "expected_cost" if "expected_cost" in ranked_by else ranked_by[0]
        own = _swept_charts(sorted(records, key=lambda one: one.position), lead, names)
        charts += _titled(own, names.of_data(records[0]) if len(sources) > 1 else "")
    data_sets = _grouped(best_first, lambda one: (one.data.name, one.data.problem))
    for records in [records for records in data_sets if len(records) > 1][:MOST_DATA_SETS]:
        scope = names.of_data(records[0]) if len(data_sets) > 1 else ""
        if len(data_sets) > len(sources):
            scope = names.of(_common(records)) or scope
        charts += _titled(_curve_charts(records, names), scope)
    return displays | with_corner_views(_numbered(charts))


def curve_charts(record: JobRecord) -> dict[str, Chart]:
    """roc.png and the like, from the record alone."""
    return _numbered(_curve_charts([record], Names([record], {})))


def _source(record: JobRecord) -> tuple[object, ...]:
    return record.data.name, record.config["dataset"].get("path"), *record.data.roles.get("target", ())


def _grouped(records: Sequence[JobRecord], key: Callable[[JobRecord], object]) -> list[list[JobRecord]]:
    groups: dict[object, list[JobRecord]] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    return list(groups.values())


def _titled(charts: Sequence[tuple[str, Chart]], scope: str) -> list[tuple[str, Chart]]:
    prefix = f"{shortened(scope, 30)}: " if scope else ""
    return [(stem, replace(chart, title=prefix + chart.title)) for stem, chart in charts]


def _numbered(charts: Sequence[tuple[str, Chart]]) -> dict[str, Chart]:
    """The second chart of a kind is roc_2.png, and so on. Those of one kind come together."""
    kinds: dict[str, list[Chart]] = {}
    for stem, chart in charts:
        kinds.setdefault(stem, []).append(chart)
    return {
        f"{stem}.png" if number == 1 else f"{stem}_{number}.png": chart
        for stem, own in kinds.items()
        for number, chart in enumerate(own, 1)
    }


def _swept_charts(records: Sequence[JobRecord], lead: str, names: Names) -> list[tuple[str, Chart]]:
    charts = [("sweep", _metric_chart(records, lead, names))]
    for stem, options in _TOGETHER.items():
        for metrics in options:
            if metrics != (lead,) and all(_any_has(records, metric) for metric in metrics):
                charts.append((stem, _metrics_chart(records, metrics, names)))
                break
    return charts + [("spending", chart) for chart in spending_charts(records).values()]


def _curve_charts(best_first: Sequence[JobRecord], names: Names) -> list[tuple[str, Chart]]:
    """Of jobs on one data set. Each positive class gets its own."""
    return [
        (curve, _overlaid(records, curve, names))
        for curve in (*_CURVES, *_UTILITY_CURVES)
        for records in _grouped([one for one in best_first if curve in one.curves], lambda one: one.positive)
    ]


def _any_has(records: Sequence[JobRecord], metric: str) -> bool:
    return any(one.metrics.get(metric) for one in records)


def _metric_chart(records: Sequence[JobRecord], metric: str, names: Names, with_spread: bool = True) -> Chart:
    title = f"{metric} of each job"
    spreads = [one.spreads.get(metric, 0) for one in records]
    # Under leave-one-out the spread is that of single rows, and would hide the means.
    if not with_spread or any(one.splits.method == "loo" for one in records):
        spreads = [0] * len(records)
    elif any(metric in one.spreads for one in records):
        title = f"{metric} (± sd over splits)"
    common = _common(records)
    own = [{key: value for key, value in one.varied.items() if key not in common} for one in records]
    settings = [setting or {"job": one.name} for setting, one in zip(own, records, strict=True)]
    values = np.array([one.metrics.get(metric) for one in records], float)
    return swept_chart(title, metric, settings, values, spreads, names)


def _metrics_chart(records: Sequence[JobRecord], metrics: Sequence[str], names: Names) -> Chart:
    if len(metrics) == 1:
        return _metric_chart(records, metrics[0], names)
    charts = {metric: _metric_chart(records, metric, names, with_spread=False) for metric in metrics}
    series = [
        replace(one, label=f"{metric} {one.label}".strip())
        for metric, chart in charts.items()
        for one in chart.series
    ]
    return replace(charts[metrics[0]], title=", ".join(metrics), y_label="", series=series)


def _overlaid(best_first: Sequence[JobRecord], curve: str, names: Names) -> Chart:
    """Of jobs with one positive class. Those with the same scores have one curve."""
    alike: dict[object, list[JobRecord]] = {}
    for record in best_first:
        x, y = record.curves[curve]
        alike.setdefault((tuple(x), tuple(y)), []).append(record)
    kept = sorted(list(alike.values())[:_MOST_OVERLAID], key=lambda jobs: jobs[0].position)
    shared = _common(best_first)
    series = []
    for jobs in kept:
        x, y = jobs[0].curves[curve]
        series.append(Series(_curve_name(jobs, shared, names), np.array(x, float), np.array(y, float)))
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


def _common(records: Sequence[JobRecord]) -> dict[str, object]:
    return common_setting([one.varied for one in records])


def _curve_name(jobs: Sequence[JobRecord], shared: Mapping[str, object], names: Names) -> str:
    """What its jobs have in common, less what all those of the chart have."""
    name = names.of({key: value for key, value in _common(jobs).items() if key not in shared})
    if len(jobs) == 1:
        return name or jobs[0].name
    return f"{name} ({len(jobs)} jobs)" if name else f"{jobs[0].name} and {len(jobs) - 1} more"
