"""A Markov random field over a grid: a Potts prior on the four neighbours, by mean field."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from prexp.context.base import Context, Layout, check_positions
from prexp.core.dataset import Dataset
from prexp.core.errors import UsageError
from prexp.core.schema.context_keys import FieldContext

if TYPE_CHECKING:
    from scipy import sparse

# A fixed number: with a test of convergence, one image would decide when another stops.
_SWEEPS = 30


@dataclass(frozen=True)
class PottsField(Context):
    strength: float  # what each neighbour of a class adds to that class's log posterior

    @classmethod
    def of(cls, config: FieldContext, dataset: Dataset) -> Self:
        check_positions(config.method, dataset, axes=2)
        if not _neighbours(Layout.of(dataset.inputs)).nnz:
            raise UsageError(
                "context=mrf: no two rows are next to each other on the grid. Number the cells in "
                "dataset.position 0, 1, 2, ..., and let dataset.group, if it is set, name each image."
            )
        return cls(config.strength)

    @property
    def key(self) -> str:
        return f"mrf {self.strength!r}"

    @property
    def note(self) -> str:
        return "Context: a Markov random field over the four neighbours, in which every row takes part."

    def posteriors(self, own: np.ndarray, priors: np.ndarray, layout: Layout) -> np.ndarray:
        from scipy.special import softmax

        neighbours, beliefs = _neighbours(layout), own.copy()
        with np.errstate(divide="ignore"):
            logs = np.log(own)
        # A chessboard's cells of one colour are no neighbours, so updating them at once cannot oscillate.
        colours = layout.positions.sum(axis=1) % 2
        halves = [
            (cells, logs[cells], neighbours[cells]) for cells in map(np.flatnonzero, (1 - colours, colours))
        ]
        for _ in range(_SWEEPS):
            for cells, alone, around in halves:
                beliefs[cells] = softmax(alone + self.strength * (around @ beliefs), axis=1)
        return beliefs


def _neighbours(layout: Layout) -> "sparse.csr_array":
    """A symmetric matrix, with 1 where two rows share an edge."""
    from scipy import sparse

    pairs = []
    for along, across in (layout.positions.T, layout.positions.T[::-1]):
        order = np.lexsort([along, across, layout.groups])
        in_line = (np.diff(layout.groups[order]) == 0) & (np.diff(across[order]) == 0)
        touch = in_line & (np.diff(along[order]) == 1)
        pairs += [(order[:-1][touch], order[1:][touch]), (order[1:][touch], order[:-1][touch])]
    ends = np.concatenate(pairs, axis=1)
    return sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(layout.groups),) * 2)
