"""Ranks the jobs that may be ranked together, and tests each against the best or against a control."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Literal

import numpy as np

from prexp.comparison import differences, intervals, widening
from prexp.comparison.entrants import Entrant, entrants_of
from prexp.comparison.evidence import Evidence, Reader, evidence_of, reassessed
from prexp.comparison.names import Names, common_setting
from prexp.comparison.significance import LEVEL, Estimate, Interval, over_folds, stepped_down
from prexp.core.errors import UsageError, suggestion
from prexp.core.record import JobRecord
from prexp.metrics import Metric, class_metrics, metrics_of
from prexp.metrics.measure import UNDEFINED
from prexp.metrics.metric import UNBOUNDED

CORRECTED_T = "corrected_t"
TESTS = ("rows", CORRECTED_T)
BeatsBaseline = Literal["yes", "not clearly", "no"]


@dataclass(frozen=True)
class Question:
    """What a comparison is asked. By default each job's own metric, the best job, and a test over rows."""

    metric: str | None = None
    control: str | None = None
    test: str | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)  # the user's names for methods and data sets

    def __post_init__(self) -> None:
        if self.test is not None and self.test not in TESTS:
            raise UsageError(f"There is no test '{self.test}'. {suggestion(str(self.test), TESTS)}")


@dataclass
class Standing:
    entrant: Entrant
    value: float
    interval: Interval | None = None
    name: str = ""  # without what all the jobs of its ranking have in common
    # The rest are against the best job, or against the control, and have one adjustment.
    behind: Interval | None = None
    p: float | None = None
    least_shown: float | None = None  # the smallest gap that the test would have found

    @property
    def record(self) -> JobRecord:
        return self.entrant.record

    @property
    def differs(self) -> bool:
        return self.p is not None and self.p < LEVEL


@dataclass
class Ranking:
    metric: str
    standings: list[Standing]  # the best first
    scope: str = ""  # what tells it from the other rankings, if there are any
    is_paired: bool = True
    test: str = ""  # in words; empty where none could be made
    control: Standing | None = None
    beats_baseline: BeatsBaseline | None = None  # whether the best does; None where there is no baseline

    @property
    def common(self) -> dict[str, object]:
        """The swept settings that all its jobs have."""
        return common_setting([standing.record.varied for standing in self.standings])

    @property
    def winner(self) -> Standing | None:
        """The job that beats every other, and the baseline."""
        best, *others = self.standings
        if self.control or self.beats_baseline not in ("yes", None):
            return None
        return best if others and all(other.differs for other in others) else None


def metric_of(record: JobRecord, name: str) -> Metric:
    """Of a user's own metric, only what its config says is known."""
    own = (record.config["metric"].get("custom") or {}).get(name)
    if own is None:
        classes = tuple(record.data.classes)
        if known := metrics_of(record.task).get(name) or class_metrics(record.task, classes).get(name):
            return known
    low, high = (own or {}).get("bounds") or UNBOUNDED
    return Metric(name, lambda _: UNDEFINED, {}, name in record.greater_is_better, (low, high))


def has_baseline(record: JobRecord, metric: Metric) -> bool:
    """A constant decision is no rival to decisions that must reach a target."""
    return record.target is None or metric.needs != "decisions"


def with_metric(record: JobRecord, name: str, read: Reader) -> JobRecord:
    """The record, with a metric that its job did not measure, if the stored predictions tell it."""
    metric = metric_of(record, name)
    metric.check_ranks("--metric")
    if name in record.metrics or record.status != "FINISHED" or not metric.influence:
        return record
    if not (stored := reassessed(record, metric, read)):
        return record
    value, folds = metric(stored.assessment)
    changes: dict[str, object] = {"metrics": record.metrics | {name: None if np.isnan(value) else value}}
    if folds is not None:
        changes["folds"] = record.folds | {name: folds.tolist()}
    if metric.greater_is_better:
        changes["greater_is_better"] = [*record.greater_is_better, name]
    # The baselines of the mean losses are learnt from the training rows, which are not stored.
    if metric.baseline and not metric.row_loss and has_baseline(record, metric):
        changes["trivial"] = record.trivial | {name: metric.baseline(stored.assessment)}
    return record.model_copy(update=changes)


def rankings(records: Sequence[JobRecord], read: Reader, question: Question, names: Names) -> list[Ranking]:
    rankable: dict[tuple[str, ...], list[JobRecord]] = {}
    for record in records:
        name = question.metric or record.rank
        if record.metrics.get(name) is not None:
            rankable.setdefault((name, *_conditions(record, name)), []).append(record)
    judge, found = _Judge(read, question, names), []
    for (name, *_), jobs in rankable.items():
        by_splits: dict[tuple[str, ...], list[Entrant]] = {}
        for entrant in entrants_of(jobs, names):
            by_splits.setdefault(entrant.splits, []).append(entrant)
        paired = list(by_splits.values())
        if len(paired) > 1 and all(len(rivals) == 1 for rivals in paired):
            found.append(replace(judge.ranked([only for (only,) in paired], name), is_paired=False))
        else:
            found += [judge.tested(judge.ranked(rivals, name)) for rivals in paired]
    if question.control is not None and not any(ranking.control for ranking in found):
        choices = dict.fromkeys(one.name for ranking in found for one in ranking.standings)
        raise UsageError(
            f"The control '{question.control}' is no job that shares its splits with another. "
            f"{suggestion(question.control, choices)}"
        )
    _tell_apart(found, names)
    return found


def _tell_apart(found: Sequence[Ranking], names: Names) -> None:
    """Gives each ranking its scope. One alone has none, and so its jobs keep their whole names."""
    if len(found) == 1:
        for standing in found[0].standings:
            standing.name = standing.record.name
        return
    data = [names.of_data(ranking.standings[0].record) for ranking in found]
    scopes = data if len(set(data)) == len(data) else [names.of(ranking.common) for ranking in found]
    for number, (ranking, scope) in enumerate(zip(found, scopes, strict=True), 1):
        ranking.scope = scope or f"Group {number}"


def _conditions(record: JobRecord, name: str) -> tuple[str, ...]:
    """Jobs are ranked together only where they agree in these."""
    metric = metric_of(record, name)
    of_metric = {"costs": record.cost_digest, "positive class": record.positive or ""}
    return (
        record.task,
        record.data.name,
        record.data.problem,
        str(record.config["dataset"].get("weight")),
        record.config["metric"].get("unit", "row"),
        of_metric.get(metric.depends_on or "", ""),
        str(record.target) if metric.needs == "decisions" else "",
    )


def _name_standings(ranking: Ranking, names: Names) -> None:
    common = ranking.common
    own = [
        names.of({key: value for key, value in one.record.varied.items() if key not in common})
        for one in ranking.standings
    ]
    are_distinct = all(own) and len(set(own)) == len(own)
    for standing, name in zip(ranking.standings, own, strict=True):
        standing.name = name if are_distinct else standing.record.name


def _loss_sign(record: JobRecord, metric: str) -> int:
    return -1 if metric in record.greater_is_better else 1


def _folds(record: JobRecord, metric: str) -> np.ndarray | None:
    if record.splits.tested_by != "folds" or metric not in record.folds:
        return None
    return np.array(record.folds[metric], float)


class _Judge:
    """Finds intervals and tests, with no more than a few jobs' predictions in memory."""

    def __init__(self, read: Reader, question: Question, names: Names) -> None:
        self._question = question
        self._names = names
        self._evidence = lru_cache(maxsize=4)(partial(_evidence, read))

    def ranked(self, entrants: Sequence[Entrant], metric: str) -> Ranking:
        standings = [
            Standing(one, one.record.metrics[metric] or 0.0, self._interval(one, metric)) for one in entrants
        ]
        sign = _loss_sign(entrants[0].record, metric)
        standings.sort(key=lambda one: round(sign * one.value, 12))
        ranking = Ranking(metric, standings, beats_baseline=self._beats_baseline(standings[0], metric))
        _name_standings(ranking, self._names)
        return ranking

    def tested(self, ranking: Ranking) -> Ranking:
        if len(ranking.standings) < 2:
            return ranking
        ranking.control = self._control(ranking)
        reference = ranking.control or ranking.standings[0]
        others = [one for one in ranking.standings if one is not reference]
        gaps, test = self._gaps(reference, others, ranking.metric)
        if not gaps:
            return ranking
        # Against the best, the steps go up the table: no job is ruled out while a worse one stays in.
        strengths = [-gap.p if ranking.control else round(gap.value, 12) for gap in gaps]
        least, greatest = metric_of(reference.record, ranking.metric).bounds
        widest = greatest - least
        for other, adjusted in zip(others, stepped_down(gaps, strengths), strict=True):
            other.behind = (max(adjusted.interval[0], -widest), min(adjusted.interval[1], widest))
            other.p = adjusted.p
            other.least_shown = adjusted.least_shown
        ranking.test = test if len(others) == 1 else f"{test} with Holm's adjustment"
        return ranking

    def _interval(self, entrant: Entrant, name: str) -> Interval | None:
        record = entrant.record
        if name in record.intervals:
            return record.intervals[name]
        value, bounds = record.metrics[name] or 0.0, metric_of(record, name).bounds
        if evidence := self._evidence(entrant, name):
            factor = widening.of_interval(entrant.facts, record.overconfidence)
            return intervals.from_rows(value, evidence.influence, evidence.sample, factor, bounds)
        return intervals.from_folds(value, _folds(record, name), record.splits, bounds)

    def _beats_baseline(self, best: Standing, name: str) -> BeatsBaseline | None:
        record = best.record
        if name not in record.trivial:
            return None
        if round(_loss_sign(record, name) * (best.value - record.trivial[name]), 12) >= 0:
            return "no"
        interval, relative = best.interval, metric_of(record, name).relative
        if relative and relative in record.trivial and record.metrics.get(relative) is not None:
            name, interval = relative, self._interval(best.entrant, relative)
        return "not clearly" if interval and interval[0] <= record.trivial[name] <= interval[1] else "yes"

    def _control(self, ranking: Ranking) -> Standing | None:
        wanted = self._question.control and self._names.aliased(self._question.control)
        named = (one for one in ranking.standings if wanted in (one.record.name, one.name))
        return next(named, None)

    def _gaps(self, reference: Standing, others: Sequence[Standing], name: str) -> tuple[list[Estimate], str]:
        """How much worse than the reference each other job is, and the name of the test."""
        asked = self._question.test
        if asked != CORRECTED_T and (ours := self._evidence(reference.entrant, name, of_method=True)):
            gaps = [gap for other in others if (gap := self._over_rows(reference, ours, other, name))]
            if len(gaps) == len(others):
                return gaps, f"paired test over {'rows' if ours.sample.groups is None else 'groups'}"
        if asked not in (None, CORRECTED_T):
            raise UsageError(f"These jobs allow no test of {name} over rows. Leave the test unset.")
        gaps = [gap for other in others if (gap := _over_folds(reference.record, other.record, name))]
        if len(gaps) == len(others):
            return gaps, "corrected t-test"
        if asked:
            raise UsageError(
                f"The corrected t-test needs {name} in each of several folds, and these jobs "
                f"(splitter: {reference.record.splits.method}) lack that. Leave the test unset."
            )
        return [], ""

    def _over_rows(self, reference: Standing, ours: Evidence, other: Standing, name: str) -> Estimate | None:
        if not (theirs := self._evidence(other.entrant, name, of_method=True)):
            return None
        # Jobs on the same test rows may have trained on different shares of the others.
        splits = max(reference.entrant.facts, other.entrant.facts, key=lambda one: one.test_to_train)
        factor = widening.of_test(splits, (_instability(reference.record), _instability(other.record)))
        bounds = metric_of(other.record, name).bounds
        gap = differences.over_rows((other.value, reference.value), (theirs, ours), factor, bounds)
        return replace(gap, value=_loss_sign(other.record, name) * gap.value)


def _instability(record: JobRecord) -> float:
    return widening.instability(record.overconfidence, record.is_linear)


def _evidence(read: Reader, entrant: Entrant, name: str, of_method: bool = False) -> Evidence | None:
    return evidence_of(entrant.repeats, metric_of(entrant.record, name), read, of_method)


def _over_folds(reference: JobRecord, other: JobRecord, name: str) -> Estimate | None:
    ours, theirs = _folds(reference, name), _folds(other, name)
    if ours is None or theirs is None:
        return None
    gaps = _loss_sign(reference, name) * (theirs - ours)
    if len(gaps := gaps[np.isfinite(gaps)]) < 2:
        return None
    # How far one row moves a fold's value, where the metric counts rows.
    metric, step = metric_of(reference, name), 0.0
    if metric.depends_on == "costs" or np.isfinite(metric.bounds).all():
        step = reference.splits.count / (reference.metrics["test_rows"] or 1)
    return over_folds(gaps, max(reference.splits.test_to_train, other.splits.test_to_train), step)
