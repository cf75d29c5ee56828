"""Distances between strings, sequences, trees and graphs. They need no fitting, so folds can share them."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

from prexp.core import limits
from prexp.core.dataset import Graph
from prexp.core.errors import UsageError, optional_library

_THREADED_PAIRS = 2000


def _edit(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    from rapidfuzz import distance, process

    return process.cdist(left, right, scorer=distance.Levenshtein.distance, workers=effective_n_jobs(None))


def _dtw(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    from dtaidistance import dtw_ndim

    block = ((0, len(left)), (len(left), len(left) + len(right)))
    # Series read from a file or a pickle may be read-only, which the library's C code refuses.
    series = [np.array(one, float, order="C") for one in (*left, *right)]
    threads = effective_n_jobs(None) if len(left) * len(right) > _THREADED_PAIRS else 1
    with threadpool_limits(threads, "openmp") if threads > 1 else nullcontext():
        flat = dtw_ndim.distance_matrix(series, block=block, compact=True, use_c=True, parallel=threads > 1)
    return np.array(flat).reshape(len(left), len(right))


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
    takes: str  # the kind of input
    library: str
    between: Callable[[np.ndarray, np.ndarray], np.ndarray]
    fault: Callable[[Any], str | None] = lambda _: None
    cheap: bool = False  # so that repeating some pairs costs less than a call for each row

    def check(self, objects: np.ndarray) -> None:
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


class Collection:
    """Objects whose distances to each other are computed on demand, and kept."""

    def __init__(self, objects: np.ndarray) -> None:
        self.objects = objects
        self._tables: dict[str, np.ndarray] = {}

    def between(self, distance: str, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        compute, cheap = STRUCTURE_DISTANCES[distance].between, STRUCTURE_DISTANCES[distance].cheap
        if len(self.objects) > _LARGEST_TABLE:
            return compute(self.objects[left], self.objects[right]).astype(float)
        if distance not in self._tables:
            self._tables = {distance: np.full((len(self.objects),) * 2, np.nan)}
            np.fill_diagonal(self._tables[distance], 0)
        table = self._tables[distance]
        rows, columns = np.unique(left), np.unique(right)
        missing = np.isnan(table[np.ix_(rows, columns)])
        needy_rows, needy_columns = missing.any(axis=1), missing.any(axis=0)
        rows, columns = rows[needy_rows], columns[needy_columns]
        # One call is fastest, but where only part of the block is missing it would repeat known pairs.
        if len(rows) and (cheap or missing[np.ix_(needy_rows, needy_columns)].all()):
            calls: Any = [(rows, columns)]
        else:
            calls = ((row, columns[np.isnan(table[row, columns])]) for row in rows[:, None])
        for some, others in calls:
            if len(others):
                block = compute(self.objects[some], self.objects[others])
                table[np.ix_(some, others)], table[np.ix_(others, some)] = block, block.T
        return table[np.ix_(left, right)]


@dataclass(frozen=True)
class Members:
    """Some of a collection's objects, as a learner gets them."""

    collection: Collection
    rows: np.ndarray

    @classmethod
    def of(cls, objects: Any) -> "Members":
        if isinstance(objects, Members):
            return objects
        return cls(Collection(np.fromiter(objects, object)), np.arange(len(objects)))

    @property
    def shape(self) -> tuple[int]:
        return (len(self.rows),)

    @property
    def objects(self) -> np.ndarray:
        return self.collection.objects[self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> "Members":
        return Members(self.collection, self.rows[rows])

    def distances_to(self, others: "Members", distance: str) -> np.ndarray:
        if self.collection is others.collection:
            return self.collection.between(distance, self.rows, others.rows)
        return STRUCTURE_DISTANCES[distance].between(self.objects, others.objects).astype(float)
