"""The one rule for ordering neighbours: by distance, then by training row."""

import numpy as np

Neighbours = tuple[np.ndarray, np.ndarray]  # training rows and their distances, queries × k

_DROPPED_BITS = 12
# Two distances that `settled` makes equal differ by less than this share.
TIE = 2.0 ** (_DROPPED_BITS - 51)


def settled(distances: np.ndarray) -> np.ndarray:
    """Rounded to 40 bits, so that distances which are equal on paper tie whatever the order of the sum."""
    bits = (distances + 0.0).view(np.int64) + (1 << (_DROPPED_BITS - 1))
    return (bits >> _DROPPED_BITS << _DROPPED_BITS).view(np.float64)


def kth_bound(values: np.ndarray, k: int) -> np.ndarray:
    """For each row, a value that at least k entries do not exceed, and few more than k.

    It is the k-th smallest of the minima of some interleaved groups: one pass, where a partition takes many.
    """
    groups = max(8 * k, 256)
    depth = values.shape[1] // groups
    if depth > 1:
        minima = values[:, : depth * groups].reshape(len(values), depth, groups).min(axis=1)
        rest = values[:, depth * groups :]
        np.minimum(minima[:, : rest.shape[1]], rest, out=minima[:, : rest.shape[1]])
        values = minima
    return np.partition(values, k - 1, axis=1)[:, k - 1]


def within(values: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and column of each entry that does not exceed its row's bound, in reading order."""
    return np.divmod(np.flatnonzero(values <= bounds[:, None]), values.shape[1])


def rank(queries: np.ndarray, rows: np.ndarray, distances: np.ndarray, k: int) -> Neighbours:
    """The first k of each query's candidates, which are given in order of query and then of row."""
    counts = np.bincount(queries)
    starts = np.cumsum(counts) - counts
    table = np.full((len(counts), counts.max()), np.inf)
    table[queries, np.arange(len(queries)) - starts[queries]] = settled(distances)
    order = np.argsort(table, axis=1, kind="stable")[:, :k]
    return rows[order + starts[:, None]], np.take_along_axis(table, order, axis=1)


def smallest(distances: np.ndarray, k: int) -> Neighbours:
    """The k nearest from a full block of distances."""
    queries, rows = within(distances, kth_bound(distances, k) * (1 + TIE))
    return rank(queries, rows, distances[queries, rows], k)


def stacked(parts: list[Neighbours]) -> Neighbours:
    return np.concatenate([rows for rows, _ in parts]), np.concatenate([distances for _, distances in parts])
