"""Graphs as counts of their Weisfeiler-Lehman subtree patterns."""

import json
from collections import Counter
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from scipy import sparse

from prexp.core.dataset import Graph


class SubtreeCounts:
    """The patterns of the training graphs, to a depth of `rounds`."""

    def __init__(self, rounds: int, training: np.ndarray) -> None:
        from sklearn.feature_extraction import DictVectorizer

        self.rounds = rounds
        self.vectorizer = DictVectorizer().fit([_patterns(graph, rounds) for graph in training])

    def transform(self, graphs: np.ndarray) -> sparse.csr_matrix:
        """How often each graph has each of the training patterns."""
        counts = self.vectorizer.transform([_patterns(graph, self.rounds) for graph in graphs]).tocsr()
        # scikit-learn's compiled solvers take 32-bit indices only.
        counts.indices = counts.indices.astype(np.int32)
        counts.indptr = counts.indptr.astype(np.int32)
        return counts


@lru_cache(maxsize=10_000)
def _patterns(graph: Graph, rounds: int) -> Counter[str]:
    """networkx's hashes refuse Chinese labels, and confuse 1 next to 11 with 11 next to 1."""
    neighbours: list[set[int]] = [set() for _ in graph.labels]
    for one, other in graph.edges:
        neighbours[one].add(other)
        neighbours[other].add(one)
    labels = list(graph.labels)
    patterns = Counter(f"0:{label}" for label in labels)
    for depth in range(1, rounds + 1):
        subtrees = [
            (label, sorted(labels[node] for node in nodes))
            for label, nodes in zip(labels, neighbours, strict=True)
        ]
        labels = [blake2b(json.dumps(subtree).encode(), digest_size=16).hexdigest() for subtree in subtrees]
        patterns.update(f"{depth}:{label}" for label in labels)
    return patterns
