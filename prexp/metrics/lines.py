"""Lines of text as they were read, beside their transcripts."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from prexp.core.dataset import Dataset, Inputs
from prexp.core.memo import Memo
from prexp.core.prediction import Prediction
from prexp.metrics.assessment import REJECTED, Assessment

READING = "reading"
STORED = ("row", "split", "truth", "best_guess", "rejected", "group")


@dataclass(frozen=True)
class LinePrediction(Prediction):
    """A row for each line, for which its first piece stands. Its score is that of its weakest character."""

    texts: np.ndarray = field(kw_only=True)  # of a rejected line too
    rejected: np.ndarray = field(kw_only=True)

    def take(self, chosen: np.ndarray) -> Self:
        taken = vars(super().take(chosen))
        return replace(self, **taken, texts=self.texts[chosen], rejected=self.rejected[chosen])


class LineAssessment(Assessment):
    prediction: LinePrediction

    @classmethod
    def of_stored(cls, table: pa.Table) -> Self:
        """From the columns `STORED` of a job's predictions."""
        truth, texts, rejected = (table[name].to_numpy() for name in ("truth", "best_guess", "rejected"))
        sizes, rows = np.unique(table["split"].to_numpy(), return_counts=True)[1], np.arange(len(table))
        scores, baselines = np.zeros((len(rows), 1)), np.zeros((len(sizes), 1))
        facts: tuple[dict[str, object], ...] = ({},) * len(sizes)
        lines = LinePrediction(rows, sizes, scores, "hard", baselines, facts, texts=texts, rejected=rejected)
        assessment = cls(Dataset("", Inputs.of(len(rows)), truth), lines, Memo(0))
        assessment.truth = truth
        return assessment

    @cached_property
    def lines(self) -> np.ndarray:
        """Each one's place in `Dataset.lines`."""
        assert self.dataset.inputs.groups is not None
        return self.dataset.inputs.groups[self.prediction.rows]

    @cached_property
    def truth(self) -> np.ndarray:
        assert self.dataset.lines
        return self.dataset.lines.transcripts[self.lines]

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([len(text) for text in self.truth])

    @cached_property
    def is_miscut(self) -> np.ndarray:
        """Each piece gives one character, so such a line can only be read wrongly."""
        return np.array([len(text) for text in self.prediction.texts]) != self.lengths

    @cached_property
    def edits(self) -> np.ndarray:
        pairs = zip(self.truth, self.prediction.texts, strict=True)
        return np.array([0 if truth == text else _edit_distance(truth, text) for truth, text in pairs])

    def truth_and_decisions(self) -> tuple[np.ndarray, np.ndarray]:
        return self.truth, np.where(self.prediction.rejected, REJECTED, self.prediction.texts)


def _edit_distance(first: str, second: str) -> int:
    """Levenshtein's. It is written here so that reading needs no extra."""
    distances = list(range(len(second) + 1))
    for done, one in enumerate(first, 1):
        before, distances = distances, [done]
        for place, other in enumerate(second):
            distances.append(min(before[place] + (one != other), before[place + 1] + 1, distances[-1] + 1))
    return distances[-1]
