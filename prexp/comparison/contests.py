"""Ranks the jobs that may be ranked together, and tests the best against each of the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from prexp.comparison import significance
from prexp.comparison.significance import LEVEL, Estimate, Interval
from prexp.core.errors import listing
from prexp.core.record import JobRecord

# The loss of each test row under the job's rank metric, and the rows' groups; None where there are none.
Losses = Callable[[JobRecord], tuple[np.ndarray | None, np.ndarray | None]]
COST_METRICS = ("expected_cost", "normalized_cost", "bayes_risk")
_UNBOUNDED = (*COST_METRICS, "rmse", "mse", "mae", "r2", "log_loss", "brier", "bic")


@dataclass
class Standing:
    record: JobRecord
    value: float
    interval: Interval | None = None
    behind: Interval | None = None  # by how much the best is better
    p: float | None = None  # against the best, after Holm's adjustment


@dataclass
class Contest:
    metric: str
    standings: list[Standing]  # the best first
    sentence: str = ""


def contests(records: Sequence[JobRecord], losses: Losses, metric: str | None = None) -> list[Contest]:
    rankable: dict[tuple[str, ...], dict[str, list[JobRecord]]] = {}
    for record in records:
        name = metric or record.rank
        if record.metrics.get(name) is not None:
            costs = record.cost_digest if name.rpartition("/")[2] in COST_METRICS else ""
            key = (name, record.task, record.data.name, record.data.problem, costs)
            rankable.setdefault(key, {}).setdefault(record.splits.digest, []).append(record)
    found = []
    for (name, *_), by_splits in rankable.items():
        paired = list(by_splits.values())
        if len(paired) > 1 and all(len(rivals) == 1 for rivals in paired):
            contest = _ranked([only for (only,) in paired], name, losses)
            contest.sentence = "These jobs were tested on different splits, so no test can pair them."
            found.append(contest)
        else:
            found += [_tested(_ranked(rivals, name, losses), losses) for rivals in paired]
    return found


def _ranked(records: Sequence[JobRecord], metric: str, losses: Losses) -> Contest:
    standings = [Standing(one, one.metrics[metric] or 0.0, _interval(one, metric, losses)) for one in records]
    standings.sort(key=lambda one: round(_loss_sign(records[0], metric) * one.value, 12))
    return Contest(metric, standings)


def _loss_sign(record: JobRecord, metric: str) -> int:
    return -1 if metric in record.greater_is_better else 1


def _by_rows(record: JobRecord) -> bool:
    return record.splits.count == 1 or record.splits.method == "loo"


def _folds(record: JobRecord, metric: str) -> np.ndarray:
    return np.array(record.folds.get(metric) or [None] * record.splits.count, float)


def _row_losses(record: JobRecord, metric: str, losses: Losses) -> tuple[np.ndarray, np.ndarray, bool] | None:
    """Each row's loss and group, and whether these are the errors of independent rows."""
    values, groups = (
        losses(record) if metric == record.rank and record.splits.method != "whole" else (None, None)
    )
    if values is None or np.isnan(values).any():
        return None
    errors = groups is None and bool(np.isin(values, (0, 1)).all())
    groups = np.arange(len(values)) if groups is None else groups
    return (values, groups, errors) if len(np.unique(groups)) > 1 else None


def _in_units_of(metric: str, record: JobRecord, mean_loss: float, other_loss: float) -> float:
    """What the job's metric would be at another mean loss."""
    greater, value = metric in record.greater_is_better, record.metrics[metric] or 0.0
    lost = 1 - value if greater else value
    lost = (
        np.sqrt(max(other_loss, 0))
        if metric == "rmse"
        else other_loss * (lost / mean_loss if mean_loss else 1)
    )
    return float(1 - lost if greater else lost)


def _interval(record: JobRecord, metric: str, losses: Losses) -> Interval | None:
    value = record.metrics[metric] or 0.0
    if not _by_rows(record):
        folds = _folds(record, metric)
        if len(folds := folds[np.isfinite(folds)]) < 2:
            return None
        estimate = significance.over_folds(folds, record.splits.test_to_train, _step(record, metric))
        ends = [end - estimate.mean + value for end in estimate.interval]
    elif rows := _row_losses(record, metric, losses):
        values, groups, errors = rows
        mean = float(values.mean())
        span = (
            significance.wilson(mean, len(values))
            if errors
            else significance.over_groups(values, groups).interval
        )
        ends = [_in_units_of(metric, record, mean, end) for end in span]
    else:
        return None
    is_share = metric not in _UNBOUNDED and metric not in record.config["metric"].get("custom", {})
    least = 0 if value >= 0 and metric not in ("r2", "bic", "silhouette", "adjusted_rand") else -np.inf
    low, high = np.clip(sorted(ends), least, max(1, value) if is_share or metric == "r2" else np.inf)
    return float(low), float(high)


def _step(record: JobRecord, metric: str) -> float:
    """How far one row moves a fold's value, where the metric counts rows."""
    counts_rows = metric in COST_METRICS or metric not in _UNBOUNDED
    return counts_rows * record.splits.count / (record.metrics["test_rows"] or 1)


def _difference(
    best: JobRecord, other: JobRecord, metric: str, losses: Losses
) -> tuple[Estimate, str] | None:
    """How much worse the other is, and the name of the test."""
    sign = _loss_sign(best, metric)
    if not _by_rows(best):
        gaps = sign * (_folds(other, metric) - _folds(best, metric))
        if len(gaps := gaps[np.isfinite(gaps)]) < 2:
            return None
        return significance.over_folds(
            gaps, best.splits.test_to_train, _step(best, metric)
        ), "corrected t-test"
    if not (ours := _row_losses(best, metric, losses)) or not (theirs := _row_losses(other, metric, losses)):
        return None
    gaps, groups, base = theirs[0] - ours[0], ours[1], float(ours[0].mean())
    mean, span, p = significance.over_groups(gaps, groups)
    low, high = (
        sign * (_in_units_of(metric, best, base, base + end) - (best.metrics[metric] or 0)) for end in span
    )
    if ours[2] and theirs[2]:
        return Estimate(mean, (low, high), significance.mcnemar(gaps)), "McNemar's test"
    unit = "rows" if len(np.unique(groups)) == len(groups) else "groups"
    return Estimate(mean, (low, high), p), f"paired t-test over {unit}"


def _tested(contest: Contest, losses: Losses) -> Contest:
    (best, *others), metric = contest.standings, contest.metric
    if not others:
        return contest
    results = [
        result for other in others if (result := _difference(best.record, other.record, metric, losses))
    ]
    if len(results) < len(others):
        contest.sentence = (
            f"{best.record.name} leads on {metric}, but these splits allow no test of that. "
            "Use splitter=kfold for a verdict."
        )
        return contest
    adjusted = significance.holm(
        np.array([estimate.p if estimate.mean > 0 else 1.0 for estimate, _ in results])
    )
    for other, (estimate, _), p in zip(others, results, adjusted.tolist(), strict=True):
        other.behind, other.p = estimate.interval, p
    test = results[0][1] + (" with Holm's adjustment" if len(others) > 1 else "")
    close = [other.record.name for other, p in zip(others, adjusted, strict=True) if p >= LEVEL]
    if close:
        contest.sentence = (
            f"No clear winner: {best.record.name} comes first on {metric}, but {listing(close, 4)} "
            f"{'is' if len(close) == 1 else 'are'} not significantly worse ({test}, 5% level)."
        )
    else:
        rivals = others[0].record.name if len(others) == 1 else f"each of the other {len(others)}"
        contest.sentence = (
            f"{best.record.name} wins: its {metric} is significantly better than that of {rivals} "
            f"({test}, p ≤ {max(adjusted.max(), 1e-4):.2g})."
        )
    return contest
