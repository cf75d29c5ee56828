"""How well lines of text are read. A line that was cut wrongly counts like any other."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from prexp.metrics.influence import Influence
from prexp.metrics.lines import READING, LineAssessment
from prexp.metrics.measure import Measure, mean_of_rows
from prexp.metrics.metric import MINIMAL, NOT_NEGATIVE, ON_REQUEST, STANDARD, Metric


def _right(assessment: LineAssessment) -> np.ndarray:
    return (assessment.edits == 0) & ~assessment.prediction.rejected


def _wrong(assessment: LineAssessment) -> np.ndarray:
    return (assessment.edits > 0) & ~assessment.prediction.rejected


def _share(name: str, marks: Callable[[LineAssessment], np.ndarray]) -> Metric:
    return Metric(
        name,
        lambda assessment: assessment.mean(marks(assessment)),
        {READING: MINIMAL},
        influence=lambda assessment: Influence.of_mean(marks(assessment), assessment.shares),
    )


def _character_error_rate(assessment: LineAssessment) -> Measure:
    return mean_of_rows(assessment.edits / assessment.lengths, assessment.prediction, assessment.lengths)


def _influence_on_characters(assessment: LineAssessment) -> Influence:
    rates, lengths = assessment.edits / assessment.lengths, assessment.lengths
    return Influence.of_mean(rates, lengths / lengths.sum(), most=np.maximum(rates, 1))


def _charges(assessment: LineAssessment) -> np.ndarray:
    """A wrong line costs 1. A rejected one without a price leaves the cost undefined."""
    assert assessment.rule
    price = assessment.rule.all_costs[0].reject
    return np.where(assessment.prediction.rejected, np.nan if price is None else price, _wrong(assessment))


METRICS = [
    replace(_share("line_accuracy", _right), greater_is_better=True, row_loss=lambda one: ~_right(one)),
    replace(_share("line_error_rate", _wrong), row_loss=_wrong),
    Metric(
        "character_error_rate",
        _character_error_rate,
        {READING: MINIMAL},
        bounds=NOT_NEGATIVE,
        row_loss=lambda assessment: assessment.edits,
        influence=_influence_on_characters,
    ),
    _share("miscut_rate", lambda assessment: assessment.is_miscut),
    _share("reject_rate", lambda assessment: assessment.prediction.rejected),
    Metric(
        "expected_cost",
        lambda assessment: assessment.mean(_charges(assessment)),
        {READING: STANDARD},
        bounds=NOT_NEGATIVE,
        depends_on="costs",
        row_loss=_charges,
    ),
    Metric(
        "test_rows",
        lambda assessment: Measure(len(assessment.truth), assessment.prediction.sizes.astype(float)),
        {READING: ON_REQUEST},
        bounds=NOT_NEGATIVE,
    ),
]
