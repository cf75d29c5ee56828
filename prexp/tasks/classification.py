"""One class for each row."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.core.labels import positive_class
from prexp.core.prediction import REJECT, Prediction
from prexp.decisions import AnyRule, make_costs, make_rule
from prexp.decisions.operating_point import AIMS, target_rule
from prexp.fitting.fits import ClassifierFit
from prexp.fitting.task import Columns, Task
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.metric import CLASSIFICATION
from prexp.tasks.pricing import prices_of, purchase_columns
from prexp.tasks.probes import number_grid

# Where the commonest class has this share of the rows, accuracy says next to nothing about the others.
_OVERWHELMING = 0.9


class Classification(Task):
    name = CLASSIFICATION
    target_kind = "classes"
    fit_type = ClassifierFit
    assessment_type = ClassAssessment
    semi_supervised = True

    @property
    def strata(self) -> np.ndarray:
        return self.dataset.targets

    def baseline(self, rows: np.ndarray) -> np.ndarray:
        counts = np.bincount(self.dataset.targets[rows], self.weights_of(rows), len(self.dataset.classes))
        return counts / len(rows)

    def rule(self, config: schema.JobConfig) -> AnyRule:
        if config.cost.per_label is not None:
            raise UsageError("cost.per_label is for multi-label data. Use cost.matrix and cost.labels.")
        amounts, prices = self.dataset.inputs.amounts, prices_of(config.cost.features, self.dataset)
        rule = make_rule(config.cost, config.decision, self.dataset.classes, amounts, prices)
        if config.decision.rule == "target":
            return target_rule(config.decision, rule.costs, self.positive(config))
        return rule

    def positive(self, config: schema.JobConfig) -> int | None:
        classes, counts = self.dataset.classes, self.dataset.class_counts
        misses = make_costs(config.cost, classes, self.dataset.inputs.amounts).misses(counts / counts.sum())
        return positive_class(classes, counts.tolist(), config.metric.positive, misses.tolist())

    def usual_rank(self, config: schema.JobConfig, gives_scores: bool) -> tuple[str, str | None]:
        if config.decision.metric:
            return AIMS[config.decision.metric].price, None
        counts = self.dataset.class_counts
        commonest, share = int(counts.argmax()), counts.max() / counts.sum()
        if share < _OVERWHELMING or config.cost.matrix is not None:
            return "accuracy", None
        if not gives_scores:
            rank = "balanced_accuracy"
        elif self.positive(config) == commonest:
            rank = "roc_auc"  # the average precision would be that of the common class
        else:
            rank = "average_precision"
        return rank, (
            f"Ranked by {rank}, since {share:.1%} of the rows are '{self.dataset.classes[commonest]}', "
            "and accuracy would hardly see the others. metric.rank chooses another metric."
        )

    def costs_in_words(self, rule: AnyRule) -> str:
        return rule.all_costs[0].in_words(self.dataset.classes)

    @cached_property
    def probe(self) -> Inputs | None:
        return number_grid(self.dataset, 2, 140)

    def truth_column(self, targets: np.ndarray) -> pa.Array:
        return labelled(targets, self.dataset.classes)

    @staticmethod
    def answers(prediction: Prediction, rule: AnyRule | None, classes: Sequence[str]) -> Columns:
        assert rule
        decisions = rule.decide(prediction)
        return {
            "decision": labelled(decisions.final, classes),
            "rejected": decisions.final == REJECT,
            **score_columns(prediction, classes, decisions.scores),
            **purchase_columns(prediction, rule),
        }


def labelled(codes: np.ndarray, names: Sequence[str]) -> pa.Array:
    """Null where the code is below 0."""
    return pa.array(names, pa.string()).take(pa.array(codes, mask=codes < 0))


def score_columns(prediction: Prediction, names: Sequence[str], scores: np.ndarray) -> Columns:
    word = "posterior" if prediction.kind == "posterior" else "score"
    return {f"{word}_{name}": column for name, column in zip(names, scores.T, strict=True)}
