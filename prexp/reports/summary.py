"""The tables and charts that span the jobs of a sweep."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from prexp.comparison.significance import Interval
from prexp.comparison.verdict import Verdict
from prexp.core.errors import counted, listing
from prexp.core.record import JobRecord
from prexp.core.settings import setting_name, shown
from prexp.reports.displays import Chart, Display, Series, Table, swept_chart
from prexp.reports.tables import as_text

# Shown beside the metric that ranks, where the jobs have them and they say something.
_COMPANIONS = (
    *(
        "accuracy",
        "supervised_accuracy",
        "reject_rate",
        "bayes_error",
        "train_error",
        "vapnik_bound",
        "train_rmse",
    ),
    *("subset_accuracy", "f1", "roc_auc", "r2", "mae", "adjusted_rand", "silhouette", "bic"),
)
# Metrics that are drawn together where all are there, and the file that they go to.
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
_MOST_OVERLAID = 12


def results_table(records: Sequence[JobRecord], run_ids: Mapping[str, str]) -> Table:
    """A row for each job, in the sweep's order, with nothing rounded."""
    keys = list(dict.fromkeys(key for record in records for key in record.varied))
    figures = [
        {**one.metrics, **{f"{name}_std": spread for name, spread in one.spreads.items()}} for one in records
    ]
    metrics = list(dict.fromkeys(name for figure in figures for name in figure))
    rows = [
        [
            *(record.position, record.name, record.status),
            *(_plain(record.varied.get(key)) for key in keys),
            *(figure.get(name) for name in metrics),
            *(run_ids.get(record.id, record.id), record.error),
        ]
        for record, figure in zip(records, figures, strict=True)
    ]
    return Table(["job", "name", "status", *keys, *metrics, "run_id", "error"], rows)


def _plain(value: Any) -> Any:
    return shown(value) if isinstance(value, list | dict) else value


def ranking_table(verdict: Verdict, companions: int = 4, differences: bool = True) -> Table:
    standings = [
        (contest, place, one)
        for contest in verdict.contests
        for place, one in enumerate(contest.standings, 1)
    ]
    ranked_by = list(dict.fromkeys(contest.metric for contest in verdict.contests))
    # 0-1 costs rank as accuracy does, so a sweep that has both is shown by cost.
    lead = ["expected_cost"] if set(ranked_by) == {"accuracy", "expected_cost"} else ranked_by
    beside = [
        name
        for name in _COMPANIONS
        if name not in lead and any(one.record.metrics.get(name) for *_, one in standings)
    ]
    rows = []
    for contest, place, one in standings:
        metrics, interval, metric = one.record.metrics, one.interval, contest.metric
        if metric not in lead:
            metric, interval = lead[0], interval and (1 - interval[1], 1 - interval[0])
        rows.append(
            {
                "rank": place if len(contest.standings) > 1 else None,
                "job": one.record.name,
                **{name: _figure(metrics, name) for name in lead},
                "95% interval": _span(interval),
                "baseline": one.record.trivial.get(metric),
                "behind the best": _span(one.behind) if differences else None,
                "p": None if one.p is None else "<0.001" if one.p < 0.001 else f"{one.p:.3f}",
                **{name: _figure(metrics, name) for name in beside[:companions]},
            }
        )
    header = [name for name in (rows[0] if rows else ()) if any(row[name] is not None for row in rows)]
    return Table(header, [[row[name] for name in header] for row in rows])


def _figure(metrics: Mapping[str, float | None], name: str) -> float | None:
    return None if name not in metrics else math.nan if metrics[name] is None else metrics[name]


def _span(interval: Interval | None) -> str | None:
    return interval and " to ".join(
        f"{end:.3f}" if 1e-2 < max(map(abs, interval)) < 100 else as_text(end) for end in interval
    )


def context(records: Sequence[JobRecord]) -> list[str]:
    """What a reader must know to understand the figures."""
    lines = []
    for one in records:
        classes = (
            f", {len(one.data.classes)} {'labels' if 'label' in one.task else 'classes'}"
            if one.data.classes
            else ""
        )
        lines.append(
            f"Data: {one.data.name}, {counted(one.data.rows, 'row')}{classes}; {one.data.roles_in_brief}. "
            f"Splitter: {one.splits.method} ({counted(one.splits.count, 'split')})."
        )
    lines += [f"The positive class is '{one.positive}'." for one in records if one.positive is not None]
    costs = list(dict.fromkeys(one.costs for one in records if one.costs))
    lines += [f"Costs: {words}." for words in costs[:4]]
    if len(costs) > 4:
        lines.append(f"And {len(costs) - 4} more sets of costs, each in its job's record.")
    for one in [one for one in records if one.chosen][:6]:
        tallies = Counter(map(setting_name, one.chosen)).most_common()
        lines.append(
            f"Chosen for {one.name}: {listing((f'{name} ({count}×)' for name, count in tallies), 5)}."
        )
    return list(dict.fromkeys(lines + [note for one in records for note in one.notes]))


def cautions(records: Sequence[JobRecord], metric: str | None = None) -> list[str]:
    lines = list(dict.fromkeys(alert for one in records for alert in one.alerts))
    warned: dict[str, list[str]] = {}
    for one in records:
        for text in one.warnings:
            warned.setdefault(text, []).append(one.name)
    lines += [f"{listing(names, 3)}: {text}" for text, names in list(warned.items())[:5]]
    lacking = [
        one for one in records if one.status == "FINISHED" and one.metrics.get(metric or one.rank) is None
    ]
    if lacking:
        lines.append(
            f"Not ranked, as {metric or lacking[0].rank} is undefined: "
            f"{listing((one.name for one in lacking), 6)}."
        )
    return lines


def failures(records: Sequence[JobRecord]) -> list[str]:
    failed: dict[str | None, list[str]] = {}
    for one in records:
        if one.status == "FAILED":
            failed.setdefault(one.error, []).append(one.name)
    return [f"FAILED {listing(names, 6)}: {error}" for error, names in failed.items()]


def sweep_displays(verdict: Verdict) -> dict[str, Display]:
    records = sorted(
        (one.record for contest in verdict.contests for one in contest.standings),
        key=lambda one: one.position,
    )
    if len(records) < 2:
        return {}
    ranked_by = [contest.metric for contest in verdict.contests]
    lead = "expected_cost" if "expected_cost" in ranked_by else ranked_by[0]
    displays: dict[str, Display] = {"sweep.png": _against_setting(records, (lead,))}
    for name, options in _TOGETHER.items():
        for metrics in options:
            there = all(any(one.metrics.get(metric) for one in records) for metric in metrics)
            if there and name not in displays and metrics != (lead,):
                displays[name] = _against_setting(records, metrics)
    best_first = [
        contest.standings[place].record
        for place in range(max(len(c.standings) for c in verdict.contests))
        for contest in verdict.contests
        if place < len(contest.standings)
    ]
    for name in _CURVES:
        if any(name in one.curves for one in records):
            displays[f"{name}.png"] = _overlaid(best_first, name)
    return displays | ({"critical_difference.png": verdict.ranks} if verdict.ranks else {})


def _against_setting(records: Sequence[JobRecord], metrics: Sequence[str]) -> Chart:
    # Under leave-one-out the spread is that of single rows, and would hide the means.
    spread = records if len(metrics) == 1 and all(one.splits.method != "loo" for one in records) else ()
    charts = [
        swept_chart(
            f"{metric} of each job" + " (± sd over splits)" * any(metric in one.spreads for one in spread),
            metric,
            [one.varied or {"job": one.name} for one in records],
            [one.metrics.get(metric) for one in records],
            [one.spreads.get(metric, 0) if spread else 0 for one in records],
        )
        for metric in metrics
    ]
    if len(charts) == 1:
        return charts[0]
    series = [
        replace(one, label=f"{chart.y_label} {one.label}".strip()) for chart in charts for one in chart.series
    ]
    return replace(charts[0], title=", ".join(metrics), y_label="", series=series)


def _overlaid(records: Sequence[JobRecord], name: str) -> Chart:
    """Jobs with the same scores have one curve."""
    alike: dict[Any, list[JobRecord]] = {}
    for one in records:
        if name in one.curves:
            alike.setdefault(tuple(map(tuple, one.curves[name])), []).append(one)
    kept = sorted(list(alike.items())[:_MOST_OVERLAID], key=lambda item: item[1][0].position)
    series = [
        Series(jobs[0].name if len(jobs) == 1 else _common_name(jobs), np.array(x), np.array(y))
        for (x, y), jobs in kept
    ]
    title, x_label, y_label = _CURVES[name]
    title += "" if records[0].positive is not None else ", macro mean"
    title += f" (the best {len(kept)} of {len(alike)})" if len(kept) < len(alike) else ""
    return Chart(title, x_label, y_label, series, unit=True)


def _common_name(jobs: Sequence[JobRecord]) -> str:
    common = {
        key: value
        for key, value in jobs[0].varied.items()
        if all(one.varied.get(key) == value for one in jobs)
    }
    return (
        f"{setting_name(common)} ({len(jobs)} jobs)" if common else f"{jobs[0].name} and {len(jobs) - 1} more"
    )
