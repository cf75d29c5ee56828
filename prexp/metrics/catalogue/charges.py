"""What the decisions cost."""

from dataclasses import replace

import numpy as np

from prexp.core.dataset import Dataset
from prexp.metrics.assessment import ClassAssessment, DecisionAssessment, LabelAssessment
from prexp.metrics.measure import Measure, Measures, mean_of_rows, ratio
from prexp.metrics.metric import CLASSIFICATION, MINIMAL, MULTI_LABEL, NOT_NEGATIVE, STANDARD, Metric, one_of


def _expected_cost(assessment: DecisionAssessment) -> Measure:
    return mean_of_rows(assessment.charges, assessment.prediction)


def _normalized_cost(assessment: DecisionAssessment) -> Measure:
    cost, constant = (
        _expected_cost(assessment),
        mean_of_rows(assessment.constant_charges, assessment.prediction),
    )
    return Measure(
        float(ratio(cost.value, constant.value)), ratio(np.asarray(cost.folds), np.asarray(constant.folds))
    )


def _cost_of_label(assessment: LabelAssessment, label: str) -> Measure:
    return Measure(float(assessment.label_charges[:, assessment.dataset.classes.index(label)].mean()))


def _least_possible(assessment: ClassAssessment) -> Measures:
    dataset, costs = assessment.dataset, assessment.costs
    if dataset.true_posteriors is None:
        return {}
    posteriors = assessment.memo.get(("theory", dataset.digest), dataset.true_posteriors)
    weighted = posteriors * costs.class_weights(posteriors.mean(axis=0))
    risks = (weighted @ costs.matrix).min(axis=1)
    if costs.reject is not None:
        risks = np.minimum(risks, costs.reject)
    return {
        "bayes_error": Measure(float(1 - posteriors.max(axis=1).mean())),
        "bayes_risk": Measure(float(risks.mean())),
    }


def _is_known(dataset: Dataset) -> bool:
    return dataset.true_posteriors is not None


_EXPECTED_COST = Metric(
    "expected_cost",
    _expected_cost,
    {CLASSIFICATION: MINIMAL},
    bounds=NOT_NEGATIVE,
    depends_on="costs",
    row_loss=lambda assessment: assessment.charges,
    baseline=lambda assessment: float(assessment.constant_charges.mean()),
)
METRICS = [
    _EXPECTED_COST,
    replace(_EXPECTED_COST, tasks={MULTI_LABEL: MINIMAL}, of_class=_cost_of_label),
    replace(
        _EXPECTED_COST,
        name="normalized_cost",
        measure=_normalized_cost,
        tasks={CLASSIFICATION: STANDARD, MULTI_LABEL: STANDARD},
        baseline=lambda _: 1.0,
    ),
    Metric(
        "bayes_error", one_of(_least_possible, "bayes_error"), {CLASSIFICATION: STANDARD}, suits=_is_known
    ),
    Metric(
        "bayes_risk",
        one_of(_least_possible, "bayes_risk"),
        {CLASSIFICATION: STANDARD},
        bounds=NOT_NEGATIVE,
        depends_on="costs",
        suits=_is_known,
    ),
]
