"""The tables and sentences that sum up a set of jobs."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from prexp.comparison.across import Across
from prexp.comparison.significance import Interval
from prexp.comparison.verdict import Verdict
from prexp.core.errors import counted, listing
from prexp.core.record import JobRecord
from prexp.core.settings import setting_name, shown
from prexp.reports.displays import Table
from prexp.reports.tables import as_text

# Shown beside the metric that ranks, where the jobs have them and they say something.
_COMPANIONS = (
    "accuracy",
    "supervised_accuracy",
    "group_accuracy",
    "line_accuracy",
    "character_error_rate",
    "miscut_rate",
    "spending",
    "reject_rate",
    "bayes_error",
    "train_error",
    "vapnik_bound",
    "train_rmse",
    "subset_accuracy",
    "f1",
    "roc_auc",
    "r2",
    "mae",
    "adjusted_rand",
    "silhouette",
    "bic",
)
_FIRST_COLUMNS, _LAST_COLUMNS = ("job", "name", "status"), ("run_id", "error")
_SUFFIXES = ("", "_std", "_low", "_high")
_MOST_COSTS, _MOST_CHOICES, _MOST_WARNINGS, _MOST_WITH_FRAMES = 4, 6, 5, 3


def metric_columns(metrics: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """Each metric's column: its name, or `metric/NAME` where another column or a spread has that name."""
    names = list(dict.fromkeys(metrics))
    used = set(taken)
    columns = {}
    # The shortest first, so that `f1_std` stays the spread of f1.
    for name in sorted(names, key=len):
        column = name
        while any(column + suffix in used for suffix in _SUFFIXES):
            column = f"metric/{column}"
        used |= {column + suffix for suffix in _SUFFIXES}
        columns[name] = column
    return {name: columns[name] for name in names}


def metric_values(record: JobRecord, columns: Mapping[str, str]) -> dict[str, float]:
    """The job's metrics, spreads and intervals, by column. One that is undefined is NaN."""
    means = {columns[name]: math.nan if value is None else value for name, value in record.metrics.items()}
    values = means | {f"{columns[name]}_std": spread for name, spread in record.spreads.items()}
    for name, (low, high) in record.intervals.items():
        if name in columns:
            values |= {f"{columns[name]}_low": low, f"{columns[name]}_high": high}
    return values


def results_table(records: Sequence[JobRecord], run_ids: Mapping[str, str]) -> Table:
    """A row for each job, in the sweep's order, with nothing rounded."""
    keys = _varied_keys(records)
    columns = _results_columns(records)
    values = [metric_values(record, columns) for record in records]
    metrics = list(dict.fromkeys(name for own in values for name in own))
    rows = []
    for record, own in zip(records, values, strict=True):
        row: list[object] = [record.position, record.name, record.status]
        row += [_as_cell(record.varied.get(key)) for key in keys]
        row += [own.get(name) for name in metrics]
        row += [run_ids.get(record.id, record.id), record.error]
        rows.append(row)
    return Table([*_FIRST_COLUMNS, *keys, *metrics, *_LAST_COLUMNS], rows)


def _varied_keys(records: Sequence[JobRecord]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record.varied))


def _results_columns(records: Sequence[JobRecord]) -> dict[str, str]:
    metrics = (name for record in records for name in record.metrics)
    return metric_columns(metrics, [*_FIRST_COLUMNS, *_varied_keys(records), *_LAST_COLUMNS])


def _as_cell(value: object) -> object:
    return shown(value) if isinstance(value, list | dict) else value


class _Ranked(NamedTuple):
    """A row of the ranking. `metric` is the one that the intervals and the baseline are in."""

    record: JobRecord
    rank: int
    rivals: int
    metric: str
    interval: Interval | None
    behind: Interval | None
    p: float | None


def ranking_table(verdict: Verdict, companions: int = 4, differences: bool = True) -> Table:
    """For a reader: the best job first, with the intervals and p as text."""
    ranked = _ranked(verdict)
    has_control = any(ranking.control for ranking in verdict.rankings)
    behind = "behind the control" if has_control else "behind the best"
    targets = dict.fromkeys(one.record.target[0] for one in ranked if one.record.target)
    rows = []
    for one in ranked:
        place = {"rank": one.rank if one.rivals else None, "job": one.record.name}
        evidence = {
            "95% interval": _span(one.interval),
            "baseline": one.record.trivial.get(one.metric),
            behind: _span(one.behind) if differences else None,
            "p": _p_text(one.p),
        }
        evidence |= {f"{name} (asked)": _reached(one.record, name) for name in targets}
        rows.append((place, evidence))
    return _ranking(ranked, rows, companions)


def _reached(record: JobRecord, metric: str) -> str | None:
    """What the job reached, and in brackets what was asked of it."""
    if not record.target or record.target[0] != metric:
        return None
    return f"{as_text(_value(record, metric))} ({record.target[1]:g})"


def data_sets_table(across: Across) -> Table:
    """A row for each data set and a column for each method, as papers have it."""
    rows = [[name, *figures] for name, figures in zip(across.data_sets, across.figures.tolist(), strict=True)]
    return Table(["data set", *across.ranks.names], [*rows, ["mean rank", *across.ranks.mean_ranks]])


def ranking_numbers(verdict: Verdict, run_ids: Mapping[str, str]) -> Table:
    """For a program: the same ranking, with nothing rounded and each end of an interval in a column."""
    ranked = _ranked(verdict)
    rows = []
    for one in ranked:
        low, high = one.interval or (math.nan, math.nan)
        behind_low, behind_high = one.behind or (math.nan, math.nan)
        place = {
            "rank": one.rank,
            "job": one.record.name,
            "run_id": run_ids.get(one.record.id, one.record.id),
        }
        evidence = {
            "low": low,
            "high": high,
            "baseline": one.record.trivial.get(one.metric, math.nan),
            "behind_low": behind_low,
            "behind_high": behind_high,
            "p": math.nan if one.p is None else one.p,
        }
        rows.append((place, evidence))
    return _ranking(ranked, rows, len(_COMPANIONS))


def _ranked(verdict: Verdict) -> list[_Ranked]:
    # 0-1 costs rank as accuracy does, so a sweep that has both is shown by cost.
    by_cost = {ranking.metric for ranking in verdict.rankings} == {"accuracy", "expected_cost"}
    ranked = []
    for ranking in verdict.rankings:
        rivals = len(ranking.standings) - 1
        for rank, one in enumerate(ranking.standings, 1):
            row = _Ranked(one.record, rank, rivals, ranking.metric, one.interval, one.behind, one.p)
            if by_cost and row.metric == "accuracy":
                errors = one.interval and (1 - one.interval[1], 1 - one.interval[0])
                row = row._replace(metric="expected_cost", interval=errors)
            ranked.append(row)
    return ranked


def _ranking(
    ranked: Sequence[_Ranked],
    parts: Sequence[tuple[Mapping[str, object], Mapping[str, object]]],
    companions: int,
) -> Table:
    """Each row's place, the metrics that rank, its evidence, and other metrics. No column is all None."""
    if not ranked:
        return Table([], [])
    leads = list(dict.fromkeys(one.metric for one in ranked))
    others = [name for name in _COMPANIONS if name not in leads]
    beside = [name for name in others if any(one.record.metrics.get(name) for one in ranked)][:companions]
    columns = metric_columns([*leads, *beside], taken=[*parts[0][0], "ranked by", *parts[0][1]])
    rows = []
    for one, (place, evidence) in zip(ranked, parts, strict=True):
        row = dict(place)
        row["ranked by"] = one.metric if len(leads) > 1 else None
        row |= {columns[name]: _value(one.record, name) for name in leads}
        row |= evidence
        row |= {columns[name]: _value(one.record, name) for name in beside}
        rows.append(row)
    header = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    return Table(header, [[row[name] for name in header] for row in rows])


def _value(record: JobRecord, metric: str) -> float | None:
    """None where it was not measured, and NaN where it is undefined."""
    if metric not in record.metrics:
        return None
    value = record.metrics[metric]
    return math.nan if value is None else value


def _span(interval: Interval | None) -> str | None:
    if interval is None:
        return None
    is_usual = 1e-2 < max(map(abs, interval)) < 100

    def text(end: float) -> str:
        if 0 < abs(end) < 1e-3:  # it must still show on which side of 0 it is
            return f"{end:.2g}"
        return f"{end:.3f}" if is_usual else as_text(end)

    return " to ".join(map(text, interval))


def _p_text(p: float | None) -> str | None:
    if p is None:
        return None
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def context(records: Sequence[JobRecord]) -> list[str]:
    """What a reader must know to understand the figures."""
    lines = [_data_line(one) for one in records]
    lines += _positive_lines(records)
    costs = list(dict.fromkeys(one.costs for one in records if one.costs))
    lines += [f"Costs: {words}." for words in costs[:_MOST_COSTS]]
    if len(costs) > _MOST_COSTS:
        lines.append(f"And {len(costs) - _MOST_COSTS} more sets of costs, each in its job's record.")
    for one in [one for one in records if one.chosen][:_MOST_CHOICES]:
        tallies = Counter(map(setting_name, one.chosen)).most_common()
        choices = listing((f"{name} ({count}×)" for name, count in tallies), 5)
        lines.append(f"Chosen for {one.name}: {choices}.")
    for metric, column in _results_columns(records).items():
        if column != metric:
            lines.append(f"In results.csv the metric '{metric}' is '{column}', as its own name is taken.")
    lines += [note for one in records for note in one.notes]
    return list(dict.fromkeys(lines))


def _data_line(record: JobRecord) -> str:
    data, splits = record.data, record.splits
    size = counted(data.rows, "row")
    if data.classes:
        noun = "labels" if "label" in record.task else "classes"
        size += f", {len(data.classes)} {noun}"
    return (
        f"Data: {data.name}, {size}; {data.roles_in_brief}. "
        f"Splitter: {splits.method} ({counted(splits.count, 'split')})."
    )


def _positive_lines(records: Sequence[JobRecord]) -> list[str]:
    jobs: dict[str | None, list[str]] = {}
    for one in records:
        jobs.setdefault(one.positive, []).append(one.name)
    lines = []
    for positive, names in jobs.items():
        if positive is not None:
            scope = f" for {listing(names, 6)}" if len(jobs) > 1 else ""
            lines.append(f"The positive class is '{positive}'{scope}.")
    return lines


def cautions(records: Sequence[JobRecord], metric: str | None = None) -> list[str]:
    """The jobs' alerts and warnings, and the jobs that cannot be ranked."""
    lines = list(dict.fromkeys(alert for one in records for alert in one.alerts))
    warned: dict[str, list[str]] = {}
    for one in records:
        for text in one.warnings:
            warned.setdefault(text, []).append(one.name)
    lines += [f"{listing(names, 3)}: {text}" for text, names in list(warned.items())[:_MOST_WARNINGS]]
    finished = [one for one in records if one.status == "FINISHED"]
    lacking = [one for one in finished if one.metrics.get(metric or one.rank) is None]
    if lacking:
        names = listing((one.name for one in lacking), 6)
        lines.append(f"Not ranked, as {metric or lacking[0].rank} is undefined: {names}.")
    return lines


def failures(records: Sequence[JobRecord], tracebacks: Mapping[str, str] | None = None) -> list[str]:
    """A text for each distinct error. Its lines: the reason, the user's frames, and where the rest is.

    `tracebacks` has the path of each traceback, by the id of its job's record.
    """
    failed: dict[str, list[JobRecord]] = {}
    for one in records:
        if one.status == "FAILED":
            failed.setdefault(one.error or "", []).append(one)
    texts = []
    for place, (error, jobs) in enumerate(failed.items()):
        reason, *frames = error.split("\n")
        lines = [f"FAILED {listing((one.name for one in jobs), 6)}: {reason}"]
        if place < _MOST_WITH_FRAMES:
            lines += frames
        if tracebacks and jobs[0].id in tracebacks:
            lines.append(f"  The whole traceback is in {tracebacks[jobs[0].id]}")
        texts.append("\n".join(lines))
    return texts


def abridged(lines: Sequence[str], most: int, where: str) -> list[str]:
    """The first lines and the last, with a note of how many are left out and where they are."""
    if len(lines) <= most + 1:
        return list(lines)
    return [*lines[: most - 1], f"... and {len(lines) - most} more, {where}", lines[-1]]
