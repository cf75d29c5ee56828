"""A job's figures for each subgroup, and for each site or period that its splitter names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from prexp.core.record import SplitFacts
from prexp.metrics import Metric
from prexp.metrics.assessment import Assessment
from prexp.reports.displays import Chart, Series, Table
from prexp.reports.fonts import shortened_apart
from prexp.reports.plots import Displays
from prexp.runner.jobs import Job
from prexp.runner.measuring import interval_of

_NO_INTERVAL = (np.nan, np.nan)


class Part(NamedTuple):
    names: tuple[str, ...]  # its cells at the start of the table's row
    rows: int
    figures: dict[str, tuple[float, float, float]]  # each metric's value, and the ends of its interval


def breakdowns(job: Job, assessment: Assessment, splits: Sequence[Part]) -> Displays:
    subgroups = []
    for column, levels in assessment.dataset.subgroups.items():
        codes = levels.codes[assessment.prediction.rows]
        for code in np.unique(codes):
            names = (column, levels.names[code])
            subgroups.append(_part(job, assessment, names, codes == code, job.resampling.facts))
    return {
        **_displays(job, assessment, "subgroups", ["column", "subgroup"], subgroups),
        **_displays(job, assessment, "splits", ["split"], splits),
    }


def named_splits(job: Job, assessment: Assessment) -> list[Part]:
    """The sites or periods, each as if it were the only test part."""
    alone = job.resampling.facts.model_copy(update={"count": 1, "tested_by": "rows"})
    return [
        _part(job, assessment, (name,), assessment.prediction.splits == place, alone)
        for place, name in enumerate(alone.names)
    ]


def _of_rows(job: Job) -> list[Metric]:
    """The others, such as the training error or the Bayes risk, say nothing about some of the test rows."""
    return [one for one in job.metrics if one.influence or one.name in job.config.metric.custom]


def _part(job: Job, whole: Assessment, names: tuple[str, ...], chosen: np.ndarray, facts: SplitFacts) -> Part:
    assessment = replace(whole, prediction=whole.prediction.take(chosen), _computed={})
    figures = {}
    for metric in _of_rows(job):
        low, high = interval_of(metric, assessment, facts) or _NO_INTERVAL
        figures[metric.name] = (metric(assessment).value, low, high)
    return Part(names, len(np.unique(assessment.prediction.rows)), figures)


def _displays(job: Job, whole: Assessment, stem: str, header: list[str], parts: Sequence[Part]) -> Displays:
    if not parts:
        return {}
    metrics = {metric.name: metric for metric in _of_rows(job)}
    columns = [f"{name}{suffix}" for name in metrics for suffix in ("", "_low", "_high")]
    rows = [[*part.names, part.rows, *np.ravel(list(part.figures.values())).tolist()] for part in parts]
    displays: Displays = {f"{stem}.csv": Table([*header, "rows", *columns], rows)}
    for suffix, name in (("", job.rank.name), ("_target", job.config.decision.metric)):
        if name in metrics:
            displays[f"{stem}{suffix}.png"] = _chart(name, metrics[name](whole).value, header[-1], parts)
    return displays


def _chart(metric: str, overall: float, noun: str, parts: Sequence[Part]) -> Chart:
    figures = np.array([part.figures[metric] for part in parts]).T
    short = shortened_apart([": ".join(part.names) for part in parts], 24)
    names = [f"{name} ({part.rows:,})" for name, part in zip(short, parts, strict=True)]
    series = [
        Series("with its 95% interval", np.arange(len(parts)), figures[0], "markers", ends=figures[1:]),
        Series("all together", np.array([-0.5, len(parts) - 0.5]), np.full(2, overall), "guide"),
    ]
    return Chart(f"{metric} of each {noun}", f"{noun.capitalize()} (rows)", metric, series, x_names=names)
