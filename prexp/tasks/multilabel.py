"""Any number of labels for each row. Each label is a two-class problem with its own rule."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from prexp.core import schema
from prexp.core.errors import UsageError, listing
from prexp.core.prediction import REJECT, Prediction
from prexp.decisions import AnyRule, PerLabel, make_rule
from prexp.fitting.fits import LABEL_STATES, MultiLabelFit
from prexp.fitting.task import Columns, Task
from prexp.metrics.assessment import LabelAssessment
from prexp.metrics.metric import MULTI_LABEL
from prexp.tasks.classification import score_columns
from prexp.tasks.pricing import prices_of, purchase_columns


class MultiLabel(Task):
    name = MULTI_LABEL
    target_kind = "labels"
    fit_type = MultiLabelFit
    assessment_type = LabelAssessment

    @property
    def strata(self) -> np.ndarray:
        return self.dataset.targets

    def rule(self, config: schema.JobConfig) -> AnyRule:
        cost, labels = config.cost, self.dataset.classes
        if config.decision.rule == "target":
            raise UsageError("decision=target is for one target column. Name one label in dataset.target.")
        if cost.per_label is not None and (len(cost.per_label) != len(labels) or cost.matrix is not None):
            raise UsageError(
                f"cost.per_label needs a 2 × 2 matrix for each of {listing(labels)}, and no cost.matrix."
            )
        matrices = [cost.matrix] * len(labels) if cost.per_label is None else cost.per_label
        each = [
            cost.model_copy(update={"matrix": matrix, "labels": cost.labels or LABEL_STATES})
            for matrix in matrices
        ]
        amounts, prices = self.dataset.inputs.amounts, prices_of(cost.features, self.dataset)
        return PerLabel(tuple(make_rule(own, config.decision, LABEL_STATES, amounts, prices) for own in each))

    def usual_rank(self, config: schema.JobConfig, gives_scores: bool) -> tuple[str, str | None]:
        return "hamming_loss", None

    def costs_in_words(self, rule: AnyRule) -> str:
        words = [costs.in_words(("absent", "present")) for costs in rule.all_costs]
        if len(set(words)) == 1:
            return f"for each label, {words[0]}"
        return ". ".join(
            f"For {label}, {text}" for label, text in zip(self.dataset.classes, words, strict=True)
        )

    def truth_column(self, targets: np.ndarray) -> pa.Array:
        return _listed(targets, self.dataset.classes)

    @staticmethod
    def answers(prediction: Prediction, rule: AnyRule | None, classes: Sequence[str]) -> Columns:
        assert rule
        decisions = rule.decide(prediction)
        each = zip(classes, decisions.final.T, strict=True)
        return {
            "decision": _listed(decisions.final, classes),
            "rejected": (decisions.final == REJECT).any(axis=1),
            **{f"decision_{label}": pa.array(final, mask=final == REJECT) for label, final in each},
            **score_columns(prediction, classes, decisions.scores),
            **purchase_columns(prediction, rule),
        }


def _listed(states: np.ndarray, labels: Sequence[str]) -> pa.Array:
    names = np.array(labels, object)
    return pa.array(["; ".join(names[row == 1]) for row in states], pa.string())
