"""The areas under the ROC curve and under the curve of precision and recall."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from prexp.metrics import curves
from prexp.metrics.assessment import DecisionAssessment
from prexp.metrics.influence import Influence
from prexp.metrics.measure import Measures, ratio
from prexp.metrics.metric import CLASSIFICATION, FULL, MULTI_LABEL, STANDARD, Metric, one_class_of, one_of


def _areas(assessment: DecisionAssessment) -> Measures:
    return assessment.ranked.measures(assessment.dataset.classes, assessment.positive)


def _micro_areas(assessment: DecisionAssessment) -> Measures:
    folds = assessment.prediction.slices if assessment.ranked.by_fold else [slice(None)]
    return curves.micro_areas(assessment.comparable_evidence, assessment.members, folds, assessment.weights)


def _influences(assessment: DecisionAssessment, column: int | None) -> dict[str, Influence]:
    """Of one class's areas, or of their macro means."""
    columns = np.arange(len(assessment.dataset.classes))
    factors = np.ones(len(columns)) if column is None else (columns == column).astype(float)
    return assessment.memo.get(
        ("influence on areas", assessment.scores_key, column),
        lambda: assessment.ranked.influences(
            assessment.comparable_evidence, assessment.members, assessment.weights, factors
        ),
    )


def _chance_precision(assessment: DecisionAssessment) -> float:
    """Scores that all tie have a class's share as their average precision."""
    shares = ratio(
        assessment.tallies.support[0], assessment.tallies.support[0] + assessment.tallies.others[0]
    )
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
        influence=lambda assessment: _influences(assessment, assessment.positive)[name],
        baseline=baseline,
        of_class=one_class_of(_areas, name),
        class_influence=lambda assessment, column: _influences(assessment, column)[name],
    )
    tasks = {CLASSIFICATION: FULL, MULTI_LABEL: FULL}

    def mean(kind: str, family: Callable[[DecisionAssessment], Measures]) -> Metric:
        own = f"{name}_{kind}"
        return Metric(own, one_of(family, own), tasks, greater_is_better=True, needs="scores")

    macro = replace(mean("macro", _areas), influence=lambda assessment: _influences(assessment, None)[name])
    return [area, macro, mean("micro", _micro_areas), mean("weighted", _areas)]


METRICS = [
    *_with_its_means("roc_auc", lambda _: 0.5),
    *_with_its_means("average_precision", _chance_precision),
]
