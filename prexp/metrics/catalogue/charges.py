"""What the decisions cost."""

from dataclasses import replace

import numpy as np

from prexp.core.dataset import Dataset
from prexp.metrics.assessment import ClassAssessment, DecisionAssessment, LabelAssessment
from prexp.metrics.influence import Influence
from prexp.metrics.measure import Measure, Measures, ratio
from prexp.metrics.metric import (
    CLASSIFICATION,
    MINIMAL,
    MULTI_LABEL,
    NOT_NEGATIVE,
    STANDARD,
    UNBOUNDED,
    Metric,
    one_of,
)


def _expected_cost(assessment: DecisionAssessment) -> Measure:
    return assessment.mean(assessment.charges)


def _influence_on_cost(assessment: DecisionAssessment) -> Influence:
    least = float(assessment.charges.min())
    influence = Influence.of_mean(
        assessment.charges, assessment.shares, min(least, 0), assessment.worst_charges
    )
    # With gains among the costs, nothing says how low a cost can be.
    return influence if least >= 0 else replace(influence, bounds=UNBOUNDED)


def _normalized_cost(assessment: DecisionAssessment) -> Measure:
    cost, constant = _expected_cost(assessment), assessment.mean(assessment.constant_charges)
    return Measure(
        float(ratio(cost.value, constant.value)), ratio(np.asarray(cost.folds), np.asarray(constant.folds))
    )


def _influence_on_normalized_cost(assessment: DecisionAssessment) -> Influence:
    shares, charges, constant_charges = assessment.shares, assessment.charges, assessment.constant_charges
    cost, constant = assessment.once(_influence_on_cost), shares @ constant_charges
    values = shares * (charges - constant_charges * (shares @ charges) / constant) / constant
    bounds = UNBOUNDED if charges.min() < 0 else NOT_NEGATIVE
    return Influence(values, cost.falls / constant, cost.rises / constant, bounds)


def _cost_of_label(assessment: LabelAssessment, label: str) -> Measure:
    return Measure(
        assessment.mean(assessment.label_charges[:, assessment.dataset.classes.index(label)]).value
    )


def _least_possible(assessment: ClassAssessment) -> Measures:
    dataset, costs = assessment.dataset, assessment.costs
    if dataset.true_posteriors is None:
        return {}
    posteriors = assessment.memo.get(("theory", dataset.digest), dataset.true_posteriors)
    weighted = posteriors * costs.class_weights(posteriors.mean(axis=0))
    risks = (weighted @ costs.matrix).min(axis=1)
    if costs.reject is not None:
        risks = np.minimum(risks, costs.reject)
    measures = {"bayes_error": Measure(float(1 - posteriors.max(axis=1).mean()))}
    # Nothing is known of how costs that differ by row are distributed, nor of the best way to buy columns.
    if not costs.columns and not costs.prices:
        measures["bayes_risk"] = Measure(float(risks.mean()))
    return measures


def _is_known(dataset: Dataset) -> bool:
    return dataset.true_posteriors is not None


_EXPECTED_COST = Metric(
    "expected_cost",
    _expected_cost,
    {CLASSIFICATION: MINIMAL},
    bounds=NOT_NEGATIVE,
    depends_on="costs",
    row_loss=lambda assessment: assessment.charges,
    influence=lambda assessment: assessment.once(_influence_on_cost),
    baseline=lambda assessment: assessment.mean(assessment.constant_charges).value,
    relative="normalized_cost",
)
METRICS = [
    _EXPECTED_COST,
    replace(_EXPECTED_COST, tasks={MULTI_LABEL: MINIMAL}, of_class=_cost_of_label),
    replace(
        _EXPECTED_COST,
        name="normalized_cost",
        measure=_normalized_cost,
        tasks={CLASSIFICATION: STANDARD, MULTI_LABEL: STANDARD},
        influence=_influence_on_normalized_cost,
        baseline=lambda _: 1.0,
        relative=None,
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
