"""The charts that come from scores: ROC, precision and recall, and reliability."""

from collections.abc import Callable, Sequence

import numpy as np

from prexp.fitting.task import Task
from prexp.metrics.assessment import (
    ClassAssessment,
    DecisionAssessment,
)
from prexp.metrics.curves import Points, RankedScores, Thresholds, reliability
from prexp.metrics.measure import defined_mean
from prexp.metrics.metric import CLASSIFICATION, MULTI_LABEL
from prexp.reports.corners import with_corner_views
from prexp.reports.displays import Chart, Series
from prexp.reports.fonts import shortened_apart
from prexp.reports.plots import Displays, Plot

_MOST_NAMED = 10
_WEAKEST_NAMED = 4
_DIAGONAL = np.array([0.0, 1.0])
_GRID = np.sin(np.linspace(0, np.pi / 2, 401)) ** 2  # closer near the corners


def _curve_charts(ranked: RankedScores, names: Sequence[str], positive: int | None) -> Displays:
    """The first series of each is the one that stands for the job in a sweep."""
    shown = [place for place, one in enumerate(ranked.pooled) if one.defined and positive in (None, place)]
    if not shown:
        return {}
    names = shortened_apart(names, 30)
    areas = defined_mean(np.moveaxis(ranked.areas, 0, -1))

    def series(points: Callable[[Thresholds], Points], area: np.ndarray, word: str) -> list[Series]:
        curves = {place: points(ranked.pooled[place]) for place in shown}
        named = shown if len(shown) <= _MOST_NAMED else sorted(shown, key=area.__getitem__)[:_WEAKEST_NAMED]
        drawn = [
            Series(f"{names[i]} ({word} {area[i]:.3f})", *curves[i]).thinned(corners=True) for i in named
        ]
        others = [Series("", *curves[i], "faint").thinned(200, corners=True) for i in shown if i not in named]
        if others:
            others[0] = Series(f"the {len(others)} stronger ones", others[0].x, others[0].y, "faint")
        if len(shown) == 1:
            return drawn
        mean = np.mean([np.interp(_GRID, *curve) for curve in curves.values()], axis=0)
        start = np.mean([y[0] for _, y in curves.values()])
        label = f"macro mean ({word} {area[shown].mean():.3f})"
        return [Series(label, np.append(0, _GRID), np.append(start, mean), "bold"), *drawn, *others]

    scope = "" if len(shown) == 1 else ", each against the rest"
    roc = [*series(Thresholds.roc, areas[:, 0], "AUC"), Series("chance", _DIAGONAL, _DIAGONAL, "guide")]
    pr = series(Thresholds.precision_recall, areas[:, 1], "AP")
    if len(shown) == 1:
        only = ranked.pooled[shown[0]]
        pr.append(
            Series("chance", _DIAGONAL, np.full(2, only.hits[-1] / (only.hits[-1] + only.negatives)), "guide")
        )
    charts = {
        "roc.png": Chart(f"ROC{scope}", "False-positive rate", "True-positive rate", roc, unit=True),
        "pr.png": Chart(f"Precision and recall{scope}", "Recall", "Precision", pr, unit=True),
    }
    return {**with_corner_views(charts)}


def _reliability_chart(
    label: str, claimed: np.ndarray, happened: np.ndarray, weights: np.ndarray | None
) -> Chart:
    (x, y), sizes = reliability(claimed, happened, weights)
    series = [
        Series(f"{label} (± 1 s.e.)", x, y, "markers", np.sqrt(x * (1 - x) / sizes)),
        Series("perfect", _DIAGONAL, _DIAGONAL, "guide"),
    ]
    return Chart("Reliability", "Posterior", "Observed share", series, unit=True)


def _curves(task: Task, assessment: DecisionAssessment) -> Displays:
    if assessment.prediction.kind == "hard":
        return {}
    return task.memo.get(
        ("curves", assessment.scores_key),
        lambda: _curve_charts(assessment.ranked, task.dataset.classes, assessment.positive),
    )


def _reliability(task: Task, assessment: ClassAssessment) -> Displays:
    if assessment.prediction.kind != "posterior":
        return {}
    scores, positive = assessment.decisions.scores, assessment.positive
    if positive is None:
        label, claim = "likeliest class", scores.argmax(axis=1)
    else:
        label, claim = task.dataset.classes[positive], np.full(len(scores), positive)
    claimed = scores[np.arange(len(scores)), claim]
    return {
        "reliability.png": _reliability_chart(label, claimed, assessment.truth == claim, assessment.weights)
    }


PLOTS = [Plot(_curves, (CLASSIFICATION, MULTI_LABEL)), Plot(_reliability, (CLASSIFICATION,))]
