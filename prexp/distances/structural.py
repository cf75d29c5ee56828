"""Distances between strings, sequences, trees and graphs. They need no fitting, so folds can share them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from threadpoolctl import threadpool_limits

from prexp.core import limits
from prexp.core.dataset import Graph, object_array
from prexp.core.errors import UsageError, optional_library
from prexp.core.magnitudes import column_units
from prexp.core.matrices import blocks
from prexp.distances.ranking import Neighbours, smallest, stacked

_THREADED_PAIRS = 2000


def _edit(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    from rapidfuzz import distance, process

    return process.cdist(left, right, scorer=distance.Levenshtein.distance, workers=effective_n_jobs(None))


def _dtw(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    from dtaidistance import dtw_ndim

    block = ((0, len(left)), (len(left), len(left) + len(right)))
    originals = [np.asarray(one, float) for one in (*left, *right)]
    (unit,) = column_units(np.concatenate(originals).reshape(-1, 1))
    # These are copies: the library's C code refuses the read-only series that a file or a pickle may give.
    series = [np.divide(one, unit, order="C") for one in originals]
    threads = effective_n_jobs(None) if len(left) * len(right) > _THREADED_PAIRS else 1
    with threadpool_limits(threads, "openmp") if threads > 1 else nullcontext():
        flat = dtw_ndim.distance_matrix(series, block=block, compact=True, use_c=True, parallel=threads > 1)
    return unit * np.array(flat).reshape(len(left), len(right))


def _tree_edit(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    from apted import APTED
    from apted.helpers import Tree

    others = [Tree.from_text(text) for text in right]
    return np.array(
        [
            [APTED(tree, other).compute_edit_distance() for other in others]
            for tree in map(Tree.from_text, left)
        ]
    )


def _graph_edit(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    import networkx

    others = [graph.network() for graph in right]
    return np.array(
        [
            [networkx.graph_edit_distance(one, other, dict.__eq__) for other in others]
            for one in map(Graph.network, left)
        ]
    )


def _check_tree(text: str) -> str | None:
    depths = np.cumsum([(sign == "{") - (sign == "}") for sign in text])
    if not text or depths[-1] != 0 or len(text) < 2 or depths[:-1].min() < 1:
        return f"'{text[:40]}' is not a tree in bracket notation. Write it like {{a{{b}}{{c}}}}."
    return None


def _check_graph(graph: Graph) -> str | None:
    if len(graph.labels) > limits.GRAPH_EDIT_NODES:
        return (
            f"it has {len(graph.labels)} nodes, "
            f"and exact edit distance is limited to {limits.GRAPH_EDIT_NODES}. "
            "Use classifier.distance=euclidean, which compares Weisfeiler-Lehman counts."
        )
    return None


@dataclass(frozen=True)
class StructureDistance:
    """A distance, and what it asks of the objects and of the installation."""

    takes: str  # the kind of input
    library: str
    between: Callable[[np.ndarray, np.ndarray], np.ndarray]
    fault: Callable[[Any], str | None] = lambda _: None
    cheap: bool = False  # so that repeating some pairs costs less than a call for each row

    def check(self, objects: np.ndarray) -> None:
        """Raises a UsageError if the library is missing, or names the first object that will not do."""
        optional_library(self.library)
        for row, item in enumerate(objects):
            if fault := self.fault(item):
                raise UsageError(f"Data row {row + 1}: {fault}")


STRUCTURE_DISTANCES = {
    "edit": StructureDistance("string", "rapidfuzz", _edit, cheap=True),
    "dtw": StructureDistance("sequence", "dtaidistance", _dtw),
    "tree_edit": StructureDistance("string", "apted", _tree_edit, _check_tree),
    "graph_edit": StructureDistance("graph", "networkx", _graph_edit, _check_graph),
}
_LARGEST_TABLE = 12_000
_BLOCK_CELLS = 1 << 23


class Collection:
    """Objects whose distances to each other are computed on demand, and kept."""

    def __init__(self, objects: np.ndarray) -> None:
        self.objects = objects
        self._tables: dict[str, np.ndarray] = {}

    def between(self, distance: str, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The distances from the objects at some positions to those at others."""
        compute = STRUCTURE_DISTANCES[distance].between
        if len(self.objects) > _LARGEST_TABLE:
            return compute(self.objects[left], self.objects[right]).astype(float)
        if distance not in self._tables:
            self._tables = {distance: np.full((len(self.objects),) * 2, np.nan)}
            np.fill_diagonal(self._tables[distance], 0)
        table = self._tables[distance]
        for rows, columns in _missing_blocks(table, left, right, STRUCTURE_DISTANCES[distance].cheap):
            block = compute(self.objects[rows], self.objects[columns])
            table[np.ix_(rows, columns)] = block
            table[np.ix_(columns, rows)] = block.T
        return table[np.ix_(left, right)]


def _missing_blocks(
    table: np.ndarray, left: np.ndarray, right: np.ndarray, cheap: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks that cover the pairs which the table lacks. The caller fills each in before it gets the next."""
    rows, columns = np.unique(left), np.unique(right)
    missing = np.isnan(table[np.ix_(rows, columns)])
    needy_rows = missing.any(axis=1)
    needy_columns = missing.any(axis=0)
    if not needy_rows.any():
        return
    # One call is fastest, but where only part of the block is missing it would repeat known pairs.
    if cheap or missing[np.ix_(needy_rows, needy_columns)].all():
        yield rows[needy_rows], columns[needy_columns]
        return
    for row in rows[needy_rows]:
        unknown = columns[np.isnan(table[row, columns])]
        if len(unknown):
            yield np.array([row]), unknown


@dataclass(frozen=True)
class Members:
    """Some of a collection's objects, as a learner gets them."""

    collection: Collection
    rows: np.ndarray

    @classmethod
    def of(cls, objects: "Members | Iterable[object]") -> "Members":
        """Members as they are; other objects as the whole of a new collection."""
        if isinstance(objects, Members):
            return objects
        collection = Collection(object_array(objects))
        return cls(collection, np.arange(len(collection.objects)))

    @property
    def shape(self) -> tuple[int]:
        return (len(self.rows),)

    @property
    def objects(self) -> np.ndarray:
        return self.collection.objects[self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: np.ndarray | slice) -> "Members":
        return Members(self.collection, self.rows[rows])

    def distances_to(self, others: "Members", distance: str) -> np.ndarray:
        """A row for each of these, and a column for each of the others."""
        if self.collection is others.collection:
            return self.collection.between(distance, self.rows, others.rows)
        return STRUCTURE_DISTANCES[distance].between(self.objects, others.objects).astype(float)


def structure_search(
    distance: str, reference: Members, k: int, tallies: sparse.csr_matrix
) -> Callable[[Members], Neighbours]:
    """A function from objects to their k nearest in the reference. `Neighbours` explains the tallies."""

    def search(queries: Members) -> Neighbours:
        parts = blocks(len(queries), len(reference), _BLOCK_CELLS)
        return stacked(
            smallest(queries[part].distances_to(reference, distance), k, tallies) for part in parts
        )

    return search
