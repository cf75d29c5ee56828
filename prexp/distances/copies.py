"""Thins out the copies of training rows, so that data with few distinct rows is quick to search."""

import numpy as np
from scipy import sparse

from prexp.core.matrices import Matrix, blocks, is_sparse, row_fingerprints

# Among fewer rows than this, looking for copies costs more than searching them.
_FEWEST_ROWS = 5000


def without_surplus_copies(
    reference: Matrix, k: int, tallies: sparse.csr_matrix
) -> tuple[np.ndarray, sparse.csr_matrix]:
    """The rows to search, and their tallies.

    Only the first k copies of a row can be listed as neighbours. The later ones tie with the k-th copy,
    which therefore takes on their tallies.
    """
    count = reference.shape[0]
    everything = np.arange(count)
    if count < _FEWEST_ROWS:
        return everything, tallies
    prints = row_fingerprints(reference)
    ordered = np.sort(prints)
    if not (ordered[k:] == ordered[:-k]).any():
        return everything, tallies
    order = np.argsort(prints, kind="stable")
    # Rows that differ may share a fingerprint, so a run of copies ends wherever the rows themselves differ.
    starts_run = np.append(True, _differ(reference, order[1:], order[:-1]))
    run_starts = np.maximum.accumulate(np.where(starts_run, everything, 0))
    stand_ins = np.empty(count, int)
    stand_ins[order] = order[np.minimum(everything, run_starts + k - 1)]
    kept = np.flatnonzero(stand_ins == everything)
    merging = sparse.csr_matrix((np.ones(count), (stand_ins, everything)), (count, count))
    return kept, merging[kept] @ tallies


def _differ(matrix: Matrix, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    if is_sparse(matrix):
        return (matrix[rows] != matrix[others]).getnnz(axis=1) > 0
    parts = blocks(len(rows), matrix.shape[1], 1 << 16)
    return np.concatenate([(matrix[rows[part]] != matrix[others[part]]).any(axis=1) for part in parts])
