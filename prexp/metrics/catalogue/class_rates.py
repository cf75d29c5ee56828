"""Each class against the rest: precision, recall and their kin, and their means over the classes."""

import numpy as np

from prexp.metrics import counts
from prexp.metrics.assessment import DecisionAssessment
from prexp.metrics.measure import Measures
from prexp.metrics.metric import CLASSIFICATION, FULL, MULTI_LABEL, STANDARD, Metric, one_class_of, one_of


def _rates(assessment: DecisionAssessment) -> Measures:
    return counts.averaged_rates(assessment.tallies, assessment.dataset.classes, assessment.positive)


def _with_its_means(
    name: str, greater_is_better: bool = True, for_labels: tuple[str, ...] = STANDARD
) -> list[Metric]:
    rate = Metric(
        name,
        one_of(_rates, name),
        {CLASSIFICATION: STANDARD, MULTI_LABEL: for_labels},
        greater_is_better,
        depends_on="positive class",
        of_class=one_class_of(_rates, name),
    )
    means = {f"{name}_macro": for_labels, f"{name}_micro": for_labels, f"{name}_weighted": FULL}
    return [
        rate,
        *(
            Metric(mean, one_of(_rates, mean), {CLASSIFICATION: FULL, MULTI_LABEL: sets}, greater_is_better)
            for mean, sets in means.items()
        ),
    ]


_RECALLS = _with_its_means("recall")
METRICS = [
    Metric(
        "balanced_accuracy",
        one_of(_rates, "recall_macro"),
        {CLASSIFICATION: STANDARD},
        greater_is_better=True,
        baseline=lambda assessment: 1 / len(np.unique(assessment.truth)),
    ),
    *_with_its_means("precision"),
    *_RECALLS,
    _RECALLS[0].alias("sensitivity"),
    *_with_its_means("specificity", for_labels=FULL),
    *_with_its_means("false_positive_rate", greater_is_better=False, for_labels=FULL),
    *_with_its_means("f1"),
]
