"""The one rule for ordering neighbours: by distance, then by training row."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

_DROPPED_BITS = 12
# Two distances that `settled` makes equal differ by less than this share.
TIE = 2.0 ** (_DROPPED_BITS - 51)


class Neighbours(NamedTuple):
    """What a search finds, with a row for each query.

    Any number of training rows may be as near as the k-th, so they are not listed. A search is given a
    tally for each training row, such as the indicator of its class, and adds up theirs.
    """

    rows: np.ndarray  # the k nearest training rows
    distances: np.ndarray
    last_tally: np.ndarray  # the sum over all the training rows at the k-th distance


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


def rank(
    queries: np.ndarray, rows: np.ndarray, distances: np.ndarray, k: int, tallies: sparse.csr_matrix
) -> Neighbours:
    """The first k of each query's candidates, which are given in order of query and then of row."""
    counts = np.bincount(queries)
    starts = np.cumsum(counts) - counts
    distances = settled(distances)
    table = np.full((len(counts), counts.max()), np.inf)
    table[queries, np.arange(len(queries)) - starts[queries]] = distances
    nearest = _first_places(table, k) + starts[:, None]
    tied = np.flatnonzero(distances == np.repeat(distances[nearest[:, -1]], counts))
    last_tally = summed_tallies(tallies, rows[tied], np.bincount(queries[tied], minlength=len(counts)))
    return Neighbours(rows[nearest], distances[nearest], last_tally)


def _first_places(table: np.ndarray, k: int) -> np.ndarray:
    """In each row of settled distances, the places of the k smallest; of equal ones, the earliest."""
    width = table.shape[1]
    if width > 1 << _DROPPED_BITS:
        return np.argsort(table, axis=1, kind="stable")[:, :k]
    # The dropped bits have room for the place, and sorting whole numbers is several times quicker.
    keys = table.view(np.int64) + np.arange(width)
    keys.sort(axis=1)
    return keys[:, :k] & ((1 << _DROPPED_BITS) - 1)


def summed_tallies(tallies: sparse.csr_matrix, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The sum of the tallies of each run of the rows. `counts` has the length of each run."""
    bounds = np.append(0, np.cumsum(counts))
    runs = sparse.csr_matrix((np.ones(len(rows)), rows, bounds), (len(counts), tallies.shape[0]))
    return (runs @ tallies).toarray()


def smallest(distances: np.ndarray, k: int, tallies: sparse.csr_matrix) -> Neighbours:
    """The k nearest from a full block of distances."""
    queries, rows = within(distances, kth_bound(distances, k) * (1 + TIE))
    return rank(queries, rows, distances[queries, rows], k, tallies)


def stacked(parts: Iterable[Neighbours]) -> Neighbours:
    """The neighbours of several blocks of queries, as one."""
    return Neighbours(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
