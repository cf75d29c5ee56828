"""The tables and sentences that sum up a set of jobs."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from prexp.core.errors import counted, listing
from prexp.core.record import JobRecord
from prexp.core.settings import name_key, setting_name, shown
from prexp.reports import methods
from prexp.reports.displays import Table

_FIRST_COLUMNS = ("job", "name", "status")
_LAST_COLUMNS = ("fit_seconds", "predict_seconds", "reuse", "run_id", "error")
_SUFFIXES = ("", "_std", "_low", "_high")
_MOST_COSTS, _MOST_KEYS, _MOST_CHOICES, _MOST_WARNINGS, _MOST_WITH_FRAMES = 8, 8, 6, 5, 3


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
        row += [record.fit_seconds, record.predict_seconds, record.reuse]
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


def context(records: Sequence[JobRecord]) -> list[str]:
    """What a reader must know to understand the figures, in brief."""
    lines = [f"{_data_line(one)} Splits: {methods.splits_in_words(one)}." for one in records]
    lines += positive_lines(records) + _cost_lines(records)
    key = [
        f"'{word}' is {meaning}."
        for word, meaning in name_key(records).items()
        if not word.startswith("costs=")
    ]
    lines += abridged(key, _MOST_KEYS, "in report.html")
    return list(dict.fromkeys([*lines, *notes(records)]))


def notes(records: Sequence[JobRecord]) -> list[str]:
    """What selection chose, and what the jobs noted."""
    lines = []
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
    data = record.data
    size = counted(data.rows, "row")
    if data.classes:
        noun = "labels" if "label" in record.task else "classes"
        size += f", {len(data.classes)} {noun}"
    return f"Data: {data.name}, {size}; {data.roles_in_brief}."


def _cost_lines(records: Sequence[JobRecord]) -> list[str]:
    """Each under the words that stand for it in the jobs' names."""
    firsts = {one.costs: one for one in reversed(records) if one.costs}
    lines = []
    for words in list(dict.fromkeys(one.costs for one in records if one.costs))[:_MOST_COSTS]:
        name = setting_name(
            {key: value for key, value in firsts[words].varied.items() if key.startswith("cost")}
        )
        lines.append(f"Costs: {words}." + (f" ({name})" if name else ""))
    if len(firsts) > _MOST_COSTS:
        lines.append(f"And {len(firsts) - _MOST_COSTS} more sets of costs, each in its job's record.")
    return lines


def positive_lines(records: Sequence[JobRecord]) -> list[str]:
    """Where it differs, they say for which data sets, or else for which jobs."""
    jobs: dict[str | None, list[JobRecord]] = {}
    for one in records:
        jobs.setdefault(one.positive, []).append(one)
    goes_by_data = len({(one.data.name, one.positive) for one in records}) == len(
        {one.data.name for one in records}
    )
    lines = []
    for positive, own in jobs.items():
        if positive is not None:
            names = dict.fromkeys(one.data.name if goes_by_data else one.name for one in own)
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
