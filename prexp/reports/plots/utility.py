"""What two-class scores are worth under any costs: the cost curve and the decision curve."""

import math
from dataclasses import replace

import numpy as np

from prexp.fitting.task import Task
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.curves import Thresholds
from prexp.metrics.metric import CLASSIFICATION
from prexp.reports.displays import Chart, Series
from prexp.reports.fonts import shortened
from prexp.reports.plots import Displays, Plot

_POINTS_A_DECADE = 15
_BAR_LEVELS = (-0.04, -0.046, -0.052, -0.058)  # lines so close that they make one thick one
_RISKS = np.arange(100) / 100
# Net benefit falls without limit, so it is drawn no lower than this share of the best possible.
_LOWEST_BENEFIT = -0.2


def cost_curve(thresholds: Thresholds) -> tuple[np.ndarray, np.ndarray]:
    """For each ratio of a miss's cost to a false alarm's, the normalised cost of the best threshold."""
    positives, negatives = thresholds.hits[-1], thresholds.negatives
    odds = math.log10(negatives / positives)  # the ratio at which the two constant decisions cost the same
    low, high = min(-2, math.floor(odds) - 1), max(2, math.ceil(odds) + 1)
    ratios = np.logspace(low, high, (high - low) * _POINTS_A_DECADE + 1)
    misses, alarms = positives - np.append(0, thresholds.hits), np.append(0, thresholds.alarms)
    costs = np.array([np.min(ratio * misses + alarms) for ratio in ratios])
    return ratios, costs / np.minimum(ratios * positives, negatives)


def net_benefit(posteriors: np.ndarray, is_positive: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of acting where the posterior reaches each risk: true positives less weighted false ones."""
    reached = np.searchsorted(_RISKS - 1e-12, posteriors, "right")

    def acted_on(rows: np.ndarray) -> np.ndarray:
        return np.cumsum(np.bincount(reached, shares * rows, len(_RISKS) + 1)[::-1])[::-1][1:]

    return acted_on(is_positive) - acted_on(~is_positive) * _RISKS / (1 - _RISKS)


def cost_chart(positive: str, series: list[Series]) -> Chart:
    """Of several curves, each has a bar under the ratios at which it is the lowest."""
    ratios = series[0].x
    guides = [
        Series("the best constant decision", ratios[[0, -1]], np.ones(2), "guide"),
        Series("", ratios[[0, -1]], np.zeros(2), "guide"),
    ]
    if len(series) > 1 and all(np.array_equal(one.x, ratios) for one in series):
        costs = np.array([one.y for one in series])
        lowest = costs == costs.min(axis=0)
        series = [
            _with_bar(one, own & (lowest.sum(axis=0) == 1)) for one, own in zip(series, lowest, strict=True)
        ]
        guides[1] = replace(guides[1], label="below 0: which is the cheapest")
    title = f"Cost curve for '{shortened(positive, 20)}'"
    x_label = "Cost of a miss ÷ cost of a false alarm"
    return Chart(title, x_label, "Normalised cost at the best threshold", [*series, *guides], log_x=True)


def _with_bar(series: Series, where: np.ndarray) -> Series:
    reach = 10 ** (0.5 / _POINTS_A_DECADE)
    x, y = [series.x], [series.y]
    for ratio in series.x[where]:
        for level in _BAR_LEVELS:
            x.append(np.clip([np.nan, ratio / reach, ratio * reach], series.x[0], series.x[-1]))
            y.append(np.full(3, level))
    return Series(series.label, np.concatenate(x), np.concatenate(y))


def decision_chart(positive: str, series: list[Series]) -> Chart:
    prevalence = series[0].y[0]  # at a risk of 0, one acts on all
    everyone = prevalence - (1 - prevalence) * _RISKS / (1 - _RISKS)
    series = [*series, Series("act on all", _RISKS, everyone, "bold")]
    shown = [_cut_off(one, _LOWEST_BENEFIT * prevalence) for one in series]
    return Chart(
        f"Decision curve for '{shortened(positive, 20)}'",
        "Risk from which one acts",
        "Net benefit",
        [*shown, Series("act on none", np.array([0, 1]), np.zeros(2), "guide")],
    )


def _cut_off(series: Series, lowest: float) -> Series:
    """It is drawn down to that level, and no further."""
    below = series.y < lowest
    hidden = below & np.append(True, below[:-1])
    return replace(series, y=np.where(hidden, np.nan, np.maximum(series.y, lowest)))


def _charts(task: Task, assessment: ClassAssessment, positive: int) -> Displays:
    thresholds, name = assessment.ranked.pooled[positive], task.dataset.classes[positive]
    if not thresholds.defined:
        return {}
    charts: Displays = {"cost_curve.png": cost_chart(name, [Series("this job", *cost_curve(thresholds))])}
    if assessment.prediction.kind == "posterior":
        is_positive, shares = assessment.truth == positive, assessment.shares
        benefit = net_benefit(assessment.decisions.scores[:, positive], is_positive, shares)
        charts["decision_curve.png"] = decision_chart(name, [Series("this job", _RISKS, benefit)])
    return charts


def _utility(task: Task, assessment: ClassAssessment) -> Displays:
    positive = assessment.positive
    if positive is None or assessment.prediction.kind == "hard":
        return {}
    return task.memo.get(("utility", assessment.scores_key), lambda: _charts(task, assessment, positive))


PLOTS = [Plot(_utility, (CLASSIFICATION,))]
