"""The ranked jobs as tables: one for each ranking, or one for them all."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from prexp.comparison.rankings import Ranking, Standing
from prexp.comparison.significance import Interval
from prexp.comparison.verdict import Verdict
from prexp.core.record import JobRecord
from prexp.metrics.metric import CLASSIFICATION
from prexp.reports.displays import Table
from prexp.reports.summary import metric_columns
from prexp.reports.tables import as_text

# Shown beside the metric that ranks, where the jobs have them and they say something. A job has one of the
# first kind only if its study is about that, so those are always shown.
_PARTICULAR = (
    "spending",
    "supervised_accuracy",
    "group_accuracy",
    "line_accuracy",
    "character_error_rate",
    "miscut_rate",
    "bayes_error",
    "train_error",
    "vapnik_bound",
    "train_rmse",
)
_USUAL = (
    "accuracy",
    "reject_rate",
    "subset_accuracy",
    "f1",
    "roc_auc",
    "r2",
    "mae",
    "adjusted_rand",
    "silhouette",
    "bic",
)
_OF_TWO_CLASSES = ("recall", "specificity")
REJECTED, ACCEPTED_ERROR, _SECONDS = "rejected", "accepted_error", "time (s)"


class Row(NamedTuple):
    """`metric` is the one that the interval and the baseline are in."""

    standing: Standing
    rank: int | None  # None for a job without rivals
    metric: str
    interval: Interval | None

    @property
    def record(self) -> JobRecord:
        """That of the job, or of its pooled repeats."""
        return self.standing.record

    @property
    def value(self) -> float | None:
        """In its metric."""
        return _value(self.record, self.metric)

    @property
    def baseline(self) -> float | None:
        """In its metric."""
        return self.record.trivial.get(self.metric)


@dataclass(frozen=True)
class Section:
    """One ranking, or all the jobs that have no rivals."""

    heading: str
    rows: list[Row]
    table: Table  # with the same rows
    ranking: Ranking | None = None

    @property
    def note(self) -> str:
        """What it is ranked by, and against what baseline."""
        if not self.ranking:
            return ""
        first = self.rows[0]
        better = "higher" if first.metric in first.record.greater_is_better else "lower"
        note = f"Ranked by {first.metric}; {better} is better."
        if first.baseline is None or "baseline" in self.table.header:
            return note
        return f"{note} The baseline, which ignores the inputs, has {as_text(first.baseline)}."


def sections(
    verdict: Verdict, companions: int = 5, differences: bool = True, seconds: bool = False
) -> list[Section]:
    """`companions` is how many other metrics to show. The essential ones are shown in any case."""
    found, alone = [], []
    for ranking, rows in zip(verdict.rankings, _rows(verdict), strict=True):
        if len(rows) == 1:
            alone += rows
            continue
        cells = [_evidence(row, row.standing.name, bool(ranking.control), differences) for row in rows]
        if len({row.baseline for row in rows}) == 1:
            cells = [(place, evidence | {"baseline": None}) for place, evidence in cells]
        found.append(Section(ranking.scope, rows, _table(rows, cells, _beside(rows, companions)), ranking))
    if alone:
        cells = [_evidence(row, row.record.name, False, False) for row in alone]
        heading = "Jobs without rivals" if found else ""
        found.append(Section(heading, alone, _table(alone, cells, _beside(alone, companions))))
    return [_with_seconds(section) for section in found] if seconds else found


def _with_seconds(section: Section) -> Section:
    cells = []
    for row in section.rows:
        seconds, reuse = row.standing.entrant.seconds, row.record.reuse
        cells.append(None if seconds is None else f"{seconds:,.2f}" + (f" ({reuse})" if reuse else ""))
    if not any(cells):
        return section
    rows = [[*row, cell] for row, cell in zip(section.table.rows, cells, strict=True)]
    return replace(section, table=Table([*section.table.header, _SECONDS], rows))


def ranking_table(verdict: Verdict, companions: int = 4, differences: bool = True) -> Table:
    """For a reader: all the rankings, one after the other, with the intervals and p as text."""
    rows = [row for own in _rows(verdict) for row in own]
    has_control = any(ranking.control for ranking in verdict.rankings)
    cells = [_evidence(row, row.record.name, has_control, differences) for row in rows]
    beside = dict.fromkeys([*_essential(rows), *_informative(rows)[:companions]])
    return _table(rows, cells, list(beside))


def ranking_numbers(verdict: Verdict, run_ids: Mapping[str, str]) -> Table:
    """For a program: the same ranking, with nothing rounded and each end of an interval in a column."""
    rows = [row for own in _rows(verdict) for row in own]
    cells = []
    for row in rows:
        record = row.record
        low, high = row.interval or (math.nan, math.nan)
        behind_low, behind_high = row.standing.behind or (math.nan, math.nan)
        place = {"rank": row.rank or 1, "job": record.name, "run_id": run_ids.get(record.id, record.id)}
        evidence = {
            "low": low,
            "high": high,
            "baseline": record.trivial.get(row.metric, math.nan),
            "behind_low": behind_low,
            "behind_high": behind_high,
            "p": math.nan if row.standing.p is None else row.standing.p,
        }
        cells.append((place, evidence))
    beside = dict.fromkeys([*_informative(rows), *_essential(rows)])
    return _table(rows, cells, [name for name in beside if name != REJECTED])


def leading_metrics(verdict: Verdict) -> list[str]:
    """What a reader looks for first: the ranking's metric, a target's, and those of two classes."""
    targets = [record.target[0] for record in verdict.records if record.target]
    return list(
        dict.fromkeys([*(ranking.metric for ranking in verdict.rankings), *targets, *_OF_TWO_CLASSES])
    )


def _rows(verdict: Verdict) -> list[list[Row]]:
    # 0-1 costs rank as accuracy does, so a sweep that has both is shown by cost.
    by_cost = {ranking.metric for ranking in verdict.rankings} == {"accuracy", "expected_cost"}
    found = []
    for ranking in verdict.rankings:
        rows = []
        for rank, one in enumerate(ranking.standings, 1):
            row = Row(one, rank if len(ranking.standings) > 1 else None, ranking.metric, one.interval)
            if by_cost and row.metric == "accuracy" and _costs_its_errors(one.record):
                errors = one.interval and (1 - one.interval[1], 1 - one.interval[0])
                row = row._replace(metric="expected_cost", interval=errors)
            rows.append(row)
        found.append(rows)
    return found


def _costs_its_errors(record: JobRecord) -> bool:
    return record.has_plain_costs and not record.metrics.get("reject_rate")


def _evidence(
    row: Row, name: str, has_control: bool, differences: bool
) -> tuple[dict[str, object], dict[str, object]]:
    """The cells that come before the ranking metric, and those that come after it."""
    behind = "behind the control" if has_control else "behind the best"
    evidence: dict[str, object] = {
        "95% interval": span(row.interval),
        "baseline": row.baseline,
        behind: span(row.standing.behind) if differences else None,
        "p": _p_text(row.standing.p),
    }
    if target := row.record.target:
        metric, asked = target
        evidence[f"{metric} (asked)"] = f"{as_text(_value(row.record, metric))} ({asked:g})"
    return {"rank": row.rank, "job": name}, evidence


def _beside(rows: Sequence[Row], companions: int) -> list[str]:
    essential = _essential(rows)
    # Accuracy counts a rejected row as lost, and so makes the most careful job look the worst.
    replaced = ("accuracy", "reject_rate") if ACCEPTED_ERROR in essential else ()
    others = [name for name in _informative(rows) if name not in (*essential, *replaced)]
    return [*essential, *others[: max(0, companions - len(essential))]]


def _essential(rows: Sequence[Row]) -> list[str]:
    classifiers = [row.record for row in rows if row.record.task == CLASSIFICATION]
    names = _informative(rows, _PARTICULAR)
    if any(one.metrics.get("reject_rate") for one in classifiers):
        # A share of the weight is no number of rows.
        is_weighted = any(one.config["dataset"].get("weight") for one in classifiers)
        names += ["reject_rate" if is_weighted else REJECTED, ACCEPTED_ERROR]
    if any(one.positive is not None for one in classifiers):
        names += _OF_TWO_CLASSES
    shown = [{row.metric, *(row.record.target or ())} for row in rows]
    return [name for name in names if not all(name in own for own in shown)]


def _informative(rows: Sequence[Row], names: Sequence[str] = _USUAL) -> list[str]:
    leads = {row.metric for row in rows}
    return [name for name in names if name not in leads and any(row.record.metrics.get(name) for row in rows)]


def _table(
    rows: Sequence[Row],
    cells: Sequence[tuple[Mapping[str, object], Mapping[str, object]]],
    beside: Sequence[str],
) -> Table:
    """Each row's place, the metrics that rank, its evidence, and other metrics. No column is all None."""
    if not rows:
        return Table([], [])
    leads = list(dict.fromkeys(row.metric for row in rows))
    evidence_names = list(dict.fromkeys(name for _, evidence in cells for name in evidence))
    beside = [name for name in beside if name not in leads]
    columns = metric_columns([*leads, *beside], taken=[*cells[0][0], "ranked by", *evidence_names])
    lines = []
    for row, (place, evidence) in zip(rows, cells, strict=True):
        line = dict(place)
        line["ranked by"] = row.metric if len(leads) > 1 else None
        line |= {columns[name]: _value(row.record, name) for name in leads}
        line |= {name: evidence.get(name) for name in evidence_names}
        line |= {columns[name]: _companion(row.record, name) for name in beside}
        lines.append(line)
    header = [name for name in lines[0] if any(line[name] is not None for line in lines)]
    return Table(header, [[line[name] for name in header] for line in lines])


def _companion(record: JobRecord, name: str) -> float | str | None:
    """A metric, or what follows from those that every classifier's job has."""
    if name in record.metrics:
        return _value(record, name)
    rejects, errors, tested = (
        record.metrics.get(name) for name in ("reject_rate", "error_rate", "test_rows")
    )
    if name == REJECTED and rejects is not None and tested:
        return f"{round(rejects * tested):,} of {round(tested):,}"
    if name == ACCEPTED_ERROR and rejects is not None and errors is not None:
        return errors / (1 - rejects) if rejects < 1 - 1e-12 else math.nan
    return None


def _value(record: JobRecord, metric: str) -> float | None:
    """None where it was not measured, and NaN where it is undefined."""
    if metric not in record.metrics:
        return None
    value = record.metrics[metric]
    return math.nan if value is None else value


def span(interval: Interval | None) -> str | None:
    """As in `0.967 to 0.984`."""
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
