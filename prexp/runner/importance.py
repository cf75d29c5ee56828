"""How much the ranking metric loses when each column is shuffled among the test rows."""

from dataclasses import replace

import numpy as np

from prexp.core.memo import Memo
from prexp.metrics import Metric
from prexp.metrics.assessment import Assessment
from prexp.reports.displays import Chart, Series, Table
from prexp.reports.plots import Displays
from prexp.runner.jobs import Job

_MOST_DRAWN = 20


def importance_displays(job: Job, assessment: Assessment) -> Displays:
    if not job.shuffles:
        return {}
    metric, columns = job.rank, job.shuffles.columns
    changes = _changes(metric, assessment, len(columns))
    losses = 0 - changes if metric.greater_is_better else changes
    means, spreads = losses.mean(axis=0), losses.std(axis=0, ddof=1)
    order = np.argsort(-means, kind="stable")
    header = ["column", "importance", "importance_std", "metric"]
    rows = [[columns[place], float(means[place]), float(spreads[place]), metric.name] for place in order]
    # The threshold stays, so a shuffle may cost the target itself more than it costs the ranking metric.
    for target in (one for one in job.metrics if one.name == job.config.decision.metric):
        header.append(f"{target.name}_change")
        for row, change in zip(
            rows, _changes(target, assessment, len(columns)).mean(axis=0)[order], strict=True
        ):
            row.append(float(change))
    drawn = order[:_MOST_DRAWN]
    series = [
        Series("± sd over shuffles", np.arange(len(drawn)), means[drawn], "markers", spreads[drawn]),
        Series("", np.array([-0.5, len(drawn) - 0.5]), np.zeros(2), "guide"),
    ]
    title = "Permutation importance"
    if len(drawn) < len(order):
        title += f" (the first {len(drawn)} of {len(order)})"
    names = [columns[place] for place in drawn]
    return {
        "importance.csv": Table(header, rows),
        "importance.png": Chart(
            title, "Shuffled column", f"Worsening of {metric.name}", series, x_names=names
        ),
    }


def _changes(metric: Metric, assessment: Assessment, columns: int) -> np.ndarray:
    """Rounds × columns. Each has a memo of its own, so that none pushes out what other jobs share."""
    shuffled = [
        metric(replace(assessment, prediction=one, memo=Memo(), _computed={})).value
        for one in assessment.prediction.shuffled
    ]
    return np.reshape(shuffled, (-1, columns)) - metric(assessment).value
