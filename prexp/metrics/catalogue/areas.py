"""The areas under the ROC curve and under the curve of precision and recall."""

from collections.abc import Callable

from prexp.metrics import curves
from prexp.metrics.assessment import DecisionAssessment
from prexp.metrics.measure import Measures
from prexp.metrics.metric import CLASSIFICATION, FULL, MULTI_LABEL, STANDARD, Metric, one_class_of, one_of


def _areas(assessment: DecisionAssessment) -> Measures:
    return assessment.ranked.measures(assessment.dataset.classes, assessment.positive)


def _micro_areas(assessment: DecisionAssessment) -> Measures:
    folds = assessment.prediction.slices if assessment.ranked.by_fold else [slice(None)]
    return curves.micro_areas(assessment.comparable_evidence, assessment.members, folds)


def _chance_precision(assessment: DecisionAssessment) -> float:
    """Scores that all tie have a class's share as their average precision."""
    shares = assessment.members.mean(axis=0)
    if assessment.positive is not None:
        return float(shares[assessment.positive])
    return float(shares[shares > 0].mean())


def _with_its_means(name: str, baseline: Callable[[DecisionAssessment], float]) -> list[Metric]:
    area = Metric(
        name,
        one_of(_areas, name),
        {CLASSIFICATION: STANDARD, MULTI_LABEL: STANDARD},
        greater_is_better=True,
        needs="scores",
        depends_on="positive class",
        baseline=baseline,
        of_class=one_class_of(_areas, name),
    )
    means = {f"{name}_macro": _areas, f"{name}_micro": _micro_areas, f"{name}_weighted": _areas}
    tasks = {CLASSIFICATION: FULL, MULTI_LABEL: FULL}
    return [
        area,
        *(
            Metric(mean, one_of(family, mean), tasks, greater_is_better=True, needs="scores")
            for mean, family in means.items()
        ),
    ]


METRICS = [
    *_with_its_means("roc_auc", lambda _: 0.5),
    *_with_its_means("average_precision", _chance_precision),
]
