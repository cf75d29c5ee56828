"""What was paid for the columns, under `cost.features`."""

from prexp.metrics.assessment import DecisionAssessment
from prexp.metrics.influence import Influence
from prexp.metrics.metric import CLASSIFICATION, MULTI_LABEL, NOT_NEGATIVE, ON_REQUEST, Metric


def _influence(assessment: DecisionAssessment) -> Influence:
    return Influence.seen(assessment.shares * (assessment.spending - assessment.shares @ assessment.spending))


METRICS = [
    Metric(
        "spending",
        lambda assessment: assessment.mean(assessment.spending),
        {CLASSIFICATION: ON_REQUEST, MULTI_LABEL: ON_REQUEST},
        bounds=NOT_NEGATIVE,
        depends_on="costs",
        row_loss=lambda assessment: assessment.spending,
        influence=_influence,
    )
]
