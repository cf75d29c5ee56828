"""Each class against the rest: precision, recall and their kin, and their means over the classes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from prexp.metrics import counts
from prexp.metrics.assessment import DecisionAssessment
from prexp.metrics.influence import Influence
from prexp.metrics.measure import Measures, defined_mean, ratio
from prexp.metrics.metric import CLASSIFICATION, FULL, MULTI_LABEL, STANDARD, Metric, one_class_of, one_of


def _rates(assessment: DecisionAssessment) -> Measures:
    return counts.averaged_rates(assessment.tallies, assessment.dataset.classes, assessment.positive)


def _influence(
    assessment: DecisionAssessment, name: str, factors: np.ndarray, is_micro: bool = False
) -> Influence:
    """Of a mean of the classes' rates, in which they count by their `factors`."""
    numerators, denominators = (part[0] for part in assessment.tallies.fraction(name))
    if is_micro:
        numerators = np.full(len(factors), numerators.sum())
        denominators = np.full(len(factors), denominators.sum())
    else:
        factors = factors * (denominators > 0) / factors[denominators > 0].sum()
    per_row = np.nan_to_num(ratio(factors, denominators))
    rates = np.nan_to_num(ratio(numerators, denominators))
    whole, expected = assessment.outcome_tallies(per_row), assessment.outcome_tallies(per_row * rates)
    (gained, at_stake), (_, falls) = whole.fraction(name), expected.fraction(name)
    values, rises = gained - falls, at_stake - falls
    if name == "f1":  # whose denominator has a hit twice, and a mistake once
        falls = falls - expected.hits
    if name in ("specificity", "false_positive_rate") and assessment.truth.ndim == 1:
        # A row is a negative of all other classes, but can be mistaken for only one.
        others = max(np.count_nonzero(per_row) - 1, 1)
        falls, rises = falls / others, rises / others
    return Influence(assessment.to_rows(values), assessment.to_rows(falls), assessment.to_rows(rises))


def _of_class(name: str, assessment: DecisionAssessment, column: int | None) -> Influence:
    """With no column, of the macro mean."""
    factors = np.ones(len(assessment.dataset.classes))
    if column is not None:
        factors *= np.arange(len(factors)) == column
    return _influence(assessment, name, factors)


def _of_micro_mean(name: str, assessment: DecisionAssessment) -> Influence:
    return _influence(assessment, name, np.ones(len(assessment.dataset.classes)), is_micro=True)


def _of_weighted_mean(name: str, assessment: DecisionAssessment) -> Influence:
    """A row also adds to the weight of its own class."""
    rates, support = ratio(*assessment.tallies.fraction(name))[0], assessment.tallies.support[0]
    apart = np.nan_to_num(rates - defined_mean(rates, support)) / support[~np.isnan(rates)].sum()
    within = _influence(assessment, name, support)
    return replace(
        within, values=within.values + assessment.to_rows(assessment.outcome_tallies(apart).support)
    )


def _with_its_means(
    name: str, greater_is_better: bool = True, for_labels: tuple[str, ...] = STANDARD
) -> list[Metric]:
    rate = Metric(
        name,
        one_of(_rates, name),
        {CLASSIFICATION: STANDARD, MULTI_LABEL: for_labels},
        greater_is_better,
        depends_on="positive class",
        influence=lambda assessment: _of_class(name, assessment, assessment.positive),
        of_class=one_class_of(_rates, name),
        class_influence=partial(_of_class, name),
    )

    def mean(kind: str, sets: tuple[str, ...], influence: Callable[..., Influence]) -> Metric:
        own, tasks = f"{name}_{kind}", {CLASSIFICATION: FULL, MULTI_LABEL: sets}
        return Metric(own, one_of(_rates, own), tasks, greater_is_better, influence=partial(influence, name))

    return [
        rate,
        mean("macro", for_labels, partial(_of_class, column=None)),
        mean("micro", for_labels, _of_micro_mean),
        mean("weighted", FULL, _of_weighted_mean),
    ]


_RECALLS = _with_its_means("recall")
METRICS = [
    Metric(
        "balanced_accuracy",
        one_of(_rates, "recall_macro"),
        {CLASSIFICATION: STANDARD},
        greater_is_better=True,
        influence=partial(_of_class, "recall", column=None),
        baseline=lambda assessment: float(ratio(1, np.count_nonzero(assessment.tallies.support[0]))),
    ),
    *_with_its_means("precision"),
    *_RECALLS,
    _RECALLS[0].alias("sensitivity"),
    *_with_its_means("specificity", for_labels=FULL),
    *_with_its_means("false_positive_rate", greater_is_better=False, for_labels=FULL),
    *_with_its_means("f1"),
]
