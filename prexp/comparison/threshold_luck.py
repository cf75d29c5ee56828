"""What a fitted threshold adds to the variance of the other metrics.

A threshold for a recall of 0.9 hangs on a few positive rows. Their luck moves the specificity of every
split's model alike, and no number of negative test rows shows it.
"""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from prexp.core.prediction import REJECT
from prexp.core.record import SplitFacts
from prexp.metrics import Metric
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.influence import Influence

# The slope is taken over about a 95% interval of the target's metric.
_ERRORS_SPANNED = 4
# One split has few rows near the threshold, and no widening that would cover for them.
_FOR_A_ROUGH_SLOPE = 1.4


def with_threshold_luck(
    metric: Metric, target: Metric, asked: float, assessment: ClassAssessment, splits: SplitFacts
) -> Influence:
    """The influence on the metric, where a threshold is fitted to give `target` the value that is asked."""
    assert metric.influence and target.influence
    influence = metric.influence(assessment)
    if target.name == metric.name:
        return influence
    path = _Path(assessment, metric.depends_on == "costs")
    count = path.reaching(target, asked)
    on_target = target.influence(path.at(count)).values
    slope = path.slope(metric, target, count, _ERRORS_SPANNED * float(np.linalg.norm(on_target)))
    # The test rows stand in for the training rows, which may be fewer.
    scale = np.sqrt(max(splits.test_to_train, 1))
    if splits.count == 1:
        scale *= _FOR_A_ROUGH_SLOPE
    return replace(influence, values=influence.values - scale * np.nan_to_num(slope * on_target))


class _Path:
    """The test rows under each threshold, which is told by how many of them it flags, or rejects."""

    def __init__(self, assessment: ClassAssessment, is_charged: bool) -> None:
        self._assessment, self._is_charged = assessment, is_charged
        scores, positive = assessment.evidence, assessment.positive
        self._most = len(scores) - 1
        if assessment.can_reject or positive is None:
            self._order = np.argsort(scores.max(axis=1))
            self._usual, self._outcome = scores.argmax(axis=1), REJECT
        else:
            self._order = np.argsort(-scores[:, positive])
            self._usual, self._outcome = np.full(len(scores), 1 - positive), positive

    def at(self, count: int) -> ClassAssessment:
        given, final = self._assessment, self._usual.copy()
        final[self._order[: np.clip(count, 1, self._most)]] = self._outcome
        moved = replace(given, _computed={})
        moved.decisions = given.decisions._replace(final=final)
        if self._is_charged:  # roughly, as only a slope is taken from them
            price = given.charges[given.final == REJECT].max(initial=0)
            kinds = [final == given.final, final == REJECT, final != given.truth]
            moved.charges = np.select(kinds, [given.charges, price, given.worst_charges])
            moved.constant_charges = given.constant_charges
        return moved

    def reaching(self, target: Metric, asked: float) -> int:
        """The last count before the target's metric passes the value that is asked."""

        def value(count: int) -> float:
            return target(self.at(count)).value

        direction = 1 if value(self._most) > value(self._most // 8) else -1
        return bisect_left(
            range(1, self._most), direction * asked, key=lambda count: direction * value(count)
        )

    def slope(self, metric: Metric, target: Metric, count: int, span: float) -> float:
        """How the metric changes with the target's, as the threshold moves far enough to cover the span."""
        reach = max(min(count, self._most - count) // 8, 1)
        while True:
            fewer, more = self.at(count - reach), self.at(count + reach)
            change = target(more).value - target(fewer).value
            if abs(change) >= span or reach >= self._most:
                return (metric(more).value - metric(fewer).value) / change if change else 0.0
            reach *= 2
