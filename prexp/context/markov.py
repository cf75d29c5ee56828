"""A Markov chain of classes along each group's rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from prexp.context.base import Context, Known, Layout, check_positions, likelihoods
from prexp.core.dataset import GAP, Dataset
from prexp.core.schema.context_keys import MarkovContext


@dataclass(frozen=True, eq=False)
class MarkovChain(Context):
    start: np.ndarray | None = None
    transitions: np.ndarray | None = None  # from the class of the line to the class of the column

    @classmethod
    def of(cls, config: MarkovContext, dataset: Dataset) -> Self:
        check_positions(config.method, dataset, axes=1)
        return cls()

    @property
    def key(self) -> str:
        return "markov"

    @property
    def note(self) -> str:
        return "Context: a Markov chain, with the transitions that the training rows show."

    def fitted(self, known: Known) -> Self:
        layout, classes = known.layout, len(known.priors)
        labels, weights = known.labels[layout.order], known.weights[layout.order]
        # The start of a group is one more class to come from.
        before = np.roll(labels, 1)
        before[layout.starts] = classes
        seen = (before != GAP) & (labels != GAP)
        counts = np.bincount(before[seen] * classes + labels[seen], weights[seen], (classes + 1) * classes)
        # Towards the priors, so that a chain which has seen nothing changes nothing.
        smoothed = counts.reshape(classes + 1, classes) + classes * known.priors
        shares = smoothed / smoothed.sum(axis=1, keepdims=True)
        return replace(self, start=shares[-1], transitions=shares[:-1])

    def posteriors(self, own: np.ndarray, priors: np.ndarray, layout: Layout) -> np.ndarray:
        """Forward-backward, a step of all the groups at a time."""
        assert self.start is not None and self.transitions is not None
        rows, going = _step_by_step(layout)
        evidence = likelihoods(own[rows], priors)
        begins = np.cumsum([0, *going]).tolist()
        forward, backward = np.empty_like(evidence), np.ones_like(evidence)
        expected = np.tile(self.start, (going[0], 1))
        for begin, count in zip(begins, going, strict=False):
            now = slice(begin, begin + count)
            forward[now] = _normalised(expected[:count] * evidence[now])
            expected = forward[now] @ self.transitions
        for step in range(len(going) - 1, 0, -1):
            now, earlier = slice(begins[step], begins[step + 1]), begins[step - 1]
            ahead = (evidence[now] * backward[now]) @ self.transitions.T
            backward[earlier : earlier + going[step]] = _normalised(ahead)
        return _normalised(forward * backward)[np.argsort(rows)]


def _step_by_step(layout: Layout) -> tuple[np.ndarray, list[int]]:
    """Every group's first row, then the second ones, and so on; and how many groups each step has.

    The longest groups come first, so that those which go on are the first of the step before.
    """
    lengths = layout.lengths
    steps = np.arange(len(layout.order)) - np.repeat(layout.starts, lengths)
    return layout.order[np.lexsort([-np.repeat(lengths, lengths), steps])], np.bincount(steps).tolist()


def _normalised(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=1, keepdims=True)
