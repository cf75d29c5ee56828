"""Graphs as counts of their Weisfeiler-Lehman subtree patterns."""

from collections import Counter
from functools import lru_cache
from typing import Any

import numpy as np

from prexp.core.dataset import Graph
from prexp.core.errors import optional_library


class SubtreeCounts:
    def __init__(self, rounds: int, training: np.ndarray) -> None:
        from sklearn.feature_extraction import DictVectorizer

        self.rounds = rounds
        self.vectorizer = DictVectorizer().fit([_patterns(graph, rounds) for graph in training])

    def transform(self, graphs: np.ndarray) -> Any:
        counts = self.vectorizer.transform([_patterns(graph, self.rounds) for graph in graphs]).tocsr()
        # scikit-learn's compiled solvers take 32-bit indices only.
        counts.indices, counts.indptr = counts.indices.astype(np.int32), counts.indptr.astype(np.int32)
        return counts


@lru_cache(maxsize=10_000)
def _patterns(graph: Graph, rounds: int) -> Counter[str]:
    patterns = Counter(f"0:{label}" for label in graph.labels)
    if rounds:
        networkx = optional_library("networkx")
        hashes = networkx.weisfeiler_lehman_subgraph_hashes(
            graph.network(), node_attr="label", iterations=rounds
        )
        patterns.update(f"{depth}:{code}" for codes in hashes.values() for depth, code in enumerate(codes, 1))
    return patterns
