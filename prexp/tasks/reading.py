"""A text for each image of a line. The rows are its pieces, and each is classified as a character."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from prexp.core import schema
from prexp.core.dataset import Inputs, object_array
from prexp.core.errors import UsageError
from prexp.core.prediction import REJECT, Prediction
from prexp.core.split import Split
from prexp.decisions import AnyRule
from prexp.fitting.task import Columns, Task
from prexp.metrics.lines import READING, LineAssessment, LinePrediction
from prexp.tasks.classification import Classification


class Reading(Classification):
    name = READING
    semi_supervised = False

    @property
    def strata(self) -> np.ndarray:
        """None, so that the splits depend on no transcript."""
        return np.zeros(len(self.dataset), int)

    @cached_property
    def usable_rows(self) -> np.ndarray:
        """A line that was cut wrongly is tested too."""
        assert self.dataset.lines
        return np.flatnonzero((self.dataset.lines.transcripts != "")[self.layout.groups])

    @cached_property
    def spare_rows(self) -> np.ndarray:
        return np.empty(0, np.int64)

    def weighty(self, split: Split) -> Split:
        """Without the training lines that were cut wrongly, whose pieces have no classes."""
        kept = split.train[self.dataset.labelled[split.train]]
        if not len(kept):
            raise UsageError("Every line of a training part was cut wrongly. Bring more lines.")
        return replace(split, pool=kept, pool_holds_test=False)

    def rule(self, config: schema.JobConfig) -> AnyRule:
        if config.cost != schema.Cost(reject=config.cost.reject) or config.decision.rule == "target":
            raise UsageError(
                "In reading, a wrong line costs 1, and only cost.reject can be set. "
                "Remove the other costs, and decision=target."
            )
        return super().rule(config)

    def positive(self, config: schema.JobConfig) -> int | None:
        return Task.positive(self, config)

    def usual_rank(self, config: schema.JobConfig, gives_scores: bool) -> tuple[str, str | None]:
        return "line_accuracy", None

    def assess(
        self,
        prediction: Prediction,
        rule: AnyRule | None,
        positive: int | None,
        by_group: bool = False,
        vc_dimension: int | None = None,
    ) -> LineAssessment:
        assert rule
        lines = read_lines(prediction, self.dataset.inputs, rule, self.dataset.classes)
        return LineAssessment(self.dataset, lines, self.memo, rule)

    def truth_column(self, targets: np.ndarray) -> pa.Array:
        return pa.array(targets, pa.string())

    @staticmethod
    def answers(prediction: Prediction, rule: AnyRule | None, classes: Sequence[str]) -> Columns:
        assert isinstance(prediction, LinePrediction)
        return {
            "decision": pa.array(prediction.texts, pa.string(), mask=prediction.rejected),
            "rejected": prediction.rejected,
            "best_guess": pa.array(prediction.texts, pa.string()),
            "score_weakest": prediction.scores[:, 0],
        }


def read_lines(pieces: Prediction, inputs: Inputs, rule: AnyRule, classes: Sequence[str]) -> LinePrediction:
    """Decides each piece, and joins those of each line. One rejected character rejects its line."""
    assert inputs.groups is not None and inputs.positions is not None
    decisions, is_blank = rule.decide(pieces), inputs.positions[pieces.rows, 0] == 0
    # A split's rows are sorted, so a line's pieces are together and in their order.
    is_first = (np.diff(inputs.groups[pieces.rows], prepend=-1) != 0) | (
        np.diff(pieces.splits, prepend=-1) != 0
    )
    firsts = np.flatnonzero(is_first)
    characters = np.where(is_blank, "", object_array(classes)[decisions.forced])
    scores = np.where(is_blank, 0, decisions.scores[np.arange(len(is_blank)), decisions.forced])
    return LinePrediction(
        pieces.rows[firsts],
        np.bincount(pieces.splits[firsts]),
        np.minimum.reduceat(scores, firsts)[:, None],
        pieces.kind,
        pieces.baselines,
        pieces.facts,
        texts=np.add.reduceat(characters, firsts),
        rejected=np.logical_or.reduceat((decisions.final == REJECT) | (is_blank & rule.can_reject), firsts),
    )
