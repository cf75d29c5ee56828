"""What fitted models say about held-out rows, before any decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

ScoreKind = Literal["posterior", "discriminant", "hard", "value", "cluster"]
REJECT = -1


@dataclass(frozen=True)
class Prediction:
    """The scores of one or more splits, one after the other."""

    rows: np.ndarray
    sizes: np.ndarray  # how many of the rows each split has
    scores: np.ndarray  # a column for each class or label; one column for values and clusters
    kind: ScoreKind
    baselines: np.ndarray  # a row for each split: the training part's class shares, or its mean target
    facts: tuple[dict[str, Any], ...]  # for each split, what only its fitted model knew
    training: "Prediction | None" = None  # the same for the training rows, where a metric needs it
    probe: "Prediction | None" = None  # the first split's model on a grid of inputs, for a picture

    @cached_property
    def splits(self) -> np.ndarray:
        """The split of each row."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def slices(self) -> list[slice]:
        ends = np.cumsum(self.sizes).tolist()
        return [slice(end - size, end) for end, size in zip(ends, self.sizes.tolist(), strict=True)]

    def split_means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.splits, values, len(self.sizes)) / self.sizes

    def label(self, column: int) -> "Prediction":
        """One label of a multi-label prediction, as a prediction of the classes absent and present."""
        score, share = self.scores[:, column], self.baselines[:, column]
        pair = (-score / 2, score / 2) if self.kind == "discriminant" else (1 - score, score)
        return replace(
            self, scores=np.column_stack(pair), baselines=np.column_stack([1 - share, share]), training=None
        )


def joined(parts: Sequence[Prediction]) -> Prediction:
    if len(parts) == 1:
        return parts[0]
    training = [part.training for part in parts if part.training]
    return Prediction(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.sizes for part in parts]),
        np.concatenate([part.scores for part in parts]),
        parts[0].kind,
        np.concatenate([part.baselines for part in parts]),
        tuple(facts for part in parts for facts in part.facts),
        joined(training) if training else None,
        parts[0].probe,
    )
