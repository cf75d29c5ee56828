"""Any number of labels for each row. Each label is a two-class problem with its own rule."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from prexp.core import schema
from prexp.core.dataset import Dataset
from prexp.core.errors import UsageError, listing
from prexp.core.prediction import REJECT, Prediction
from prexp.decisions import Decisions, Rule, make_rule
from prexp.learners.heads import LABEL_STATES, LabelsHead
from prexp.metrics import counts
from prexp.metrics.curves import AREAS, RankedScores, micro_areas
from prexp.metrics.measure import Measure, Measures, mean_of_rows
from prexp.reports.displays import Display, Table
from prexp.tasks.base import Assessment, Columns, Judge, Task
from prexp.tasks.classification import MEANS, Classification, score_columns
from prexp.tasks.curves import curve_charts

_OUTCOMES = ("hamming_loss", "subset_accuracy", "reject_rate")
_MEANS = tuple(rate + mean for rate in ("precision", "recall", "f1") for mean in ("_micro", "_macro"))


class LabelsAssessment(Assessment):
    families: ClassVar = {
        "outcomes": _OUTCOMES,
        "costs": ("expected_cost", "normalized_cost"),
        "rates": tuple(rate + mean for rate in counts.RATES for mean in MEANS),
        "areas": tuple(area + mean for area in AREAS for mean in MEANS),
    }

    @cached_property
    def decisions(self) -> Decisions:
        return _decide(self.judge, self.prediction)

    @cached_property
    def tallies(self) -> list[counts.Tallies]:
        pairs = zip(self.truth.T, self.decisions.final.T, strict=True)
        return [counts.tally(*pair, self.prediction.label(0)) for pair in pairs]

    @cached_property
    def charges(self) -> np.ndarray:
        columns = zip(self.judge.rules[0], self.truth.T, self.decisions.final.T, strict=True)
        return np.column_stack([rule.costs.charges(truth, final) for rule, truth, final in columns])

    @cached_property
    def constant_costs(self) -> np.ndarray:
        columns = zip(self.judge.rules[0], self.truth.T, self.tallies, strict=True)
        costs = [
            counts.constant_costs(rule.costs.charged_matrix(truth), one.support)
            for rule, truth, one in columns
        ]
        return np.mean(costs, axis=0)

    @cached_property
    def ranked(self) -> RankedScores:
        return RankedScores.of(self.decisions.scores, self.truth == 1, self.prediction.slices)

    @cached_property
    def outcomes(self) -> Measures:
        final = self.decisions.final
        return {
            "hamming_loss": mean_of_rows(
                ((final != self.truth) & (final != REJECT)).mean(axis=1), self.prediction
            ),
            "subset_accuracy": mean_of_rows((final == self.truth).all(axis=1), self.prediction),
            "reject_rate": mean_of_rows((final == REJECT).mean(axis=1), self.prediction),
        }

    @cached_property
    def costs(self) -> Measures:
        each = zip(self.dataset.classes, self.charges.mean(axis=0).tolist(), strict=True)
        return counts.cost_measures(self.charges.mean(axis=1), self.constant_costs, self.prediction) | {
            f"class/{label}/expected_cost": Measure(cost) for label, cost in each
        }

    @cached_property
    def rates(self) -> Measures:
        return counts.averaged_rates(counts.Tallies.of_last_classes(self.tallies), self.dataset.classes, None)

    @cached_property
    def areas(self) -> Measures:
        if self.prediction.kind == "hard":
            return {}
        folds = self.prediction.slices if self.ranked.by_fold else [slice(None)]
        micro = micro_areas(self.decisions.scores, self.truth == 1, folds)
        return self.ranked.measures(self.dataset.classes, None) | micro

    def metric_arguments(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        return self.truth, (self.decisions.final == 1).astype(
            int
        ) if kind == "decisions" else self.decisions.scores

    def truth_column(self) -> Any:
        return _listed(self.truth, self.dataset.classes)

    def row_losses(self, metric: str) -> np.ndarray | None:
        missed = self.decisions.final != self.truth
        return {
            "hamming_loss": (missed & (self.decisions.final != REJECT)).mean(axis=1),
            "subset_accuracy": missed.any(axis=1),
            "expected_cost": self.charges.mean(axis=1),
        }.get(metric)

    def trivial(self) -> dict[str, float]:
        shares = self.truth.mean(axis=0)
        return {
            "hamming_loss": float(np.minimum(shares, 1 - shares).mean()),
            "expected_cost": float(self.constant_costs[0]),
        }

    def displays(self) -> dict[str, Display]:
        labels, measures = self.dataset.classes, self.rates | self.areas | self.costs
        names = [name for name in MultiLabel.presets["per_class"] if name in measures]
        outcomes = ["true_negatives", "false_positives", "rejected_negatives"]
        outcomes += ["false_negatives", "true_positives", "rejected_positives"]
        columns = zip(labels, self.truth.T, self.decisions.final.T, strict=True)
        matrices = [
            [label, *counts.confusion_matrix(truth, final, 2).ravel().tolist()]
            for label, truth, final in columns
        ]
        figures = [[label, *(measures[f"class/{label}/{name}"].value for name in names)] for label in labels]
        return {
            "confusion_matrix.csv": Table(["label", *outcomes], matrices),
            "class_metrics.csv": Table(["label", *names], figures),
            **(curve_charts(self.ranked, labels, None) if self.areas else {}),
        }


class MultiLabel(Task):
    name = "multi-label classification"
    target_kind = "labels"
    head = LabelsHead
    assessment = LabelsAssessment
    exclusive = False
    presets: ClassVar = {
        "minimal": (*_OUTCOMES, "expected_cost"),
        "standard": (
            *_OUTCOMES,
            "expected_cost",
            "normalized_cost",
            *_MEANS,
            "precision",
            "recall",
            "f1",
            *AREAS,
        ),
        "full": Classification.presets["full"],
        "per_class": (*counts.RATES, *AREAS, "expected_cost"),
    }

    def strata(self, dataset: Dataset) -> np.ndarray:
        return dataset.targets

    def members(self, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
        return dataset.targets[rows] == 1

    def rules(self, config: schema.JobConfig, dataset: Dataset) -> tuple[Rule, ...]:
        cost, labels = config.cost, dataset.classes
        if cost.per_label is not None and (len(cost.per_label) != len(labels) or cost.matrix is not None):
            raise UsageError(
                f"cost.per_label needs a 2 × 2 matrix for each of {listing(labels)}, and no cost.matrix."
            )
        matrices = [cost.matrix] * len(labels) if cost.per_label is None else cost.per_label
        return tuple(
            make_rule(
                cost.model_copy(update={"matrix": matrix, "labels": cost.labels or LABEL_STATES}),
                config.decision,
                LABEL_STATES,
            )
            for matrix in matrices
        )

    def costs_in_words(self, judge: Judge, dataset: Dataset) -> str:
        words = [rule.costs.in_words(("absent", "present")) for rule in judge.rules[0]]
        if len(set(words)) == 1:
            return f"for each label, {words[0]}"
        return ". ".join(f"For {label}, {text}" for label, text in zip(dataset.classes, words, strict=True))

    def answers(self, judge: Judge, prediction: Prediction, classes: Sequence[str]) -> Columns:
        decisions = _decide(judge, prediction)
        each = zip(classes, decisions.final.T, strict=True)
        return {
            "decision": _listed(decisions.final, classes),
            "rejected": (decisions.final == REJECT).any(axis=1),
            **{f"decision_{label}": pa.array(final, mask=final == REJECT) for label, final in each},
            **score_columns(prediction, classes, decisions.scores.T),
        }


def _decide(judge: Judge, prediction: Prediction) -> Decisions:
    """With a column for each label. A score is that of the label's presence."""
    each = [judge.decide(prediction.label(column), column) for column in range(prediction.scores.shape[1])]
    parts = zip(*(one._replace(scores=one.scores[:, 1]) for one in each), strict=True)
    return Decisions(*map(np.column_stack, parts))


def _listed(states: np.ndarray, labels: Sequence[str]) -> pa.Array:
    names = np.array(labels, object)
    return pa.array(["; ".join(names[row == 1]) for row in states], pa.string())
