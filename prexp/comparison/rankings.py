"""Ranks the jobs that may be ranked together, and tests the best against each of the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from prexp.comparison import significance
from prexp.comparison.significance import LEVEL, Estimate, Interval
from prexp.core.errors import listing
from prexp.core.record import JobRecord
from prexp.metrics import Metric, class_metrics, metrics_of
from prexp.metrics.measure import UNDEFINED
from prexp.metrics.metric import UNBOUNDED

# The loss of each test row under the job's rank metric, and the rows' groups; None where there are none.
Losses = Callable[[JobRecord], tuple[np.ndarray | None, np.ndarray | None]]


@dataclass
class Standing:
    record: JobRecord
    value: float
    interval: Interval | None = None
    behind: Interval | None = None  # by how much the best is better
    p: float | None = None  # against the best, after Holm's adjustment


@dataclass
class Ranking:
    metric: str
    standings: list[Standing]  # the best first
    sentence: str = ""


def rankings(records: Sequence[JobRecord], losses: Losses, metric: str | None = None) -> list[Ranking]:
    rankable: dict[tuple[str, ...], dict[str, list[JobRecord]]] = {}
    for record in records:
        name = metric or record.rank
        if record.metrics.get(name) is not None:
            conditions = {"costs": record.cost_digest, "positive class": record.positive or ""}
            condition = conditions.get(_metric(record, name).depends_on or "", "")
            key = (name, record.task, record.data.name, record.data.problem, condition)
            rankable.setdefault(key, {}).setdefault(record.splits.digest, []).append(record)
    found = []
    for (name, *_), by_splits in rankable.items():
        paired = list(by_splits.values())
        if len(paired) > 1 and all(len(rivals) == 1 for rivals in paired):
            ranking = _ranked([only for (only,) in paired], name, losses)
            ranking.sentence = "These jobs were tested on different splits, so no test can pair them."
            found.append(ranking)
        else:
            found += [_tested(_ranked(rivals, name, losses), losses) for rivals in paired]
    return found


def _metric(record: JobRecord, name: str) -> Metric:
    """Of a user's own metric, only what its config says is known."""
    own = (record.config["metric"].get("custom") or {}).get(name)
    if own is None:
        known = metrics_of(record.task).get(name) or class_metrics(
            record.task, tuple(record.data.classes)
        ).get(name)
        if known:
            return known
    low, high = (own or {}).get("bounds") or UNBOUNDED
    return Metric(name, lambda _: UNDEFINED, {}, name in record.greater_is_better, (low, high))


def _ranked(records: Sequence[JobRecord], metric: str, losses: Losses) -> Ranking:
    standings = [Standing(one, one.metrics[metric] or 0.0, _interval(one, metric, losses)) for one in records]
    standings.sort(key=lambda one: round(_loss_sign(records[0], metric) * one.value, 12))
    return Ranking(metric, standings)


def _loss_sign(record: JobRecord, metric: str) -> int:
    return -1 if metric in record.greater_is_better else 1


def _by_rows(record: JobRecord) -> bool:
    return record.splits.tested_by != "folds"


def _folds(record: JobRecord, metric: str) -> np.ndarray:
    return np.array(record.folds.get(metric) or [None] * record.splits.count, float)


def _row_losses(record: JobRecord, metric: str, losses: Losses) -> tuple[np.ndarray, np.ndarray, bool] | None:
    """Each row's loss and group, and whether these are the errors of independent rows."""
    values, groups = (
        losses(record) if metric == record.rank and record.splits.tested_by != "nothing" else (None, None)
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
    power = 0.5 if metric == "rmse" else 1
    if power != 1:
        mean_loss, other_loss = mean_loss**power, max(other_loss, 0) ** power
    lost = other_loss * lost / mean_loss if mean_loss else other_loss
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
    least, greatest = _metric(record, metric).bounds
    # Gains among the costs take a cost below its usual bound.
    low, high = np.clip(sorted(ends), least if value >= least else -np.inf, max(greatest, value))
    return float(low), float(high)


def _step(record: JobRecord, name: str) -> float:
    """How far one row moves a fold's value, where the metric counts rows."""
    metric = _metric(record, name)
    if metric.depends_on != "costs" and not np.isfinite(metric.bounds).all():
        return 0.0
    return record.splits.count / (record.metrics["test_rows"] or 1)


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


def _tested(ranking: Ranking, losses: Losses) -> Ranking:
    (best, *others), metric = ranking.standings, ranking.metric
    if not others:
        return ranking
    results = [
        result for other in others if (result := _difference(best.record, other.record, metric, losses))
    ]
    if len(results) < len(others):
        ranking.sentence = (
            f"{best.record.name} leads on {metric}, but these splits allow no test of that. "
            "Use splitter=kfold for a verdict."
        )
        return ranking
    adjusted = significance.holm(
        np.array([estimate.p if estimate.mean > 0 else 1.0 for estimate, _ in results])
    )
    for other, (estimate, _), p in zip(others, results, adjusted.tolist(), strict=True):
        other.behind, other.p = estimate.interval, p
    test = results[0][1] + (" with Holm's adjustment" if len(others) > 1 else "")
    close = [other.record.name for other, p in zip(others, adjusted, strict=True) if p >= LEVEL]
    if close:
        ranking.sentence = (
            f"No clear winner: {best.record.name} comes first on {metric}, but {listing(close, 4)} "
            f"{'is' if len(close) == 1 else 'are'} not significantly worse ({test}, 5% level)."
        )
    else:
        rivals = others[0].record.name if len(others) == 1 else f"each of the other {len(others)}"
        ranking.sentence = (
            f"{best.record.name} wins: its {metric} is significantly better than that of {rivals} "
            f"({test}, p ≤ {max(adjusted.max(), 1e-4):.2g})."
        )
    return ranking
