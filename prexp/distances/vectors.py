"""Neighbour searches among vectors, for each distance."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import manhattan_distances
from sklearn.preprocessing import normalize

from prexp.core.matrices import Matrix, blocks, dense, is_sparse
from prexp.distances.copies import without_surplus_copies
from prexp.distances.euclidean import EuclideanSearch, SparseEuclideanSearch
from prexp.distances.ranking import Neighbours, smallest, stacked

VECTOR_DISTANCES = ("euclidean", "manhattan", "mahalanobis", "cosine")
Search = Callable[[Matrix], Neighbours]
_NULL_VARIANCE = 1e-10


def vector_search(distance: str, reference: Matrix, k: int, tallies: sparse.csr_matrix) -> Search:
    """A function from query rows to their k nearest reference rows. `Neighbours` explains the tallies."""
    embed = _embedding(distance, reference)
    reference = embed(reference)
    kept, tallies = without_surplus_copies(reference, k, tallies)
    if len(kept) < reference.shape[0]:
        reference = reference[kept]
    nearest: Search
    if distance == "manhattan":
        nearest = _manhattan_search(reference, k, tallies)
    elif is_sparse(reference):
        nearest = SparseEuclideanSearch(reference, k, tallies)
    else:
        nearest = EuclideanSearch(reference, k, tallies)

    def search(queries: Matrix) -> Neighbours:
        rows, distances, last_tally = nearest(embed(queries))
        # The Euclidean searches give squares.
        if distance == "cosine":
            distances = distances / 2
        elif distance != "manhattan":
            distances = np.sqrt(distances)
        return Neighbours(kept[rows], distances, last_tally)

    return search


def whitening(centred: np.ndarray) -> np.ndarray:
    """The matrix that gives centred rows an identity covariance, less their constant directions."""
    directions, variances = principal_axes(centred)
    return directions / np.sqrt(variances)


def principal_axes(
    centred: np.ndarray, least_spread: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The principal axes of the standardised columns, in the columns' own units, and the variance on each.

    A column is divided by its `least_spread` where that is more than its standard deviation.
    """
    rows, width = centred.shape
    spread = np.maximum(np.sqrt(np.einsum("ij,ij->j", centred, centred) / rows), least_spread)
    # Centring a constant column can leave equal rounding errors, which are no variance.
    inverse = np.divide(1, spread, np.zeros(width), where=(centred != centred[0]).any(axis=0))
    if rows >= width:
        variances, axes = np.linalg.eigh(centred.T @ centred / rows * np.outer(inverse, inverse))
    else:
        _, singular, transposed = np.linalg.svd(centred * inverse, full_matrices=False)
        variances = singular**2 / rows
        axes = transposed.T
    real = variances > _NULL_VARIANCE * max(variances.max(), 1)
    return axes[:, real] * inverse[:, None], variances[real]


def _embedding(distance: str, reference: Matrix) -> Callable[[Matrix], Matrix]:
    """A map after which the cosine or Mahalanobis distance is Euclidean."""
    if distance == "cosine":
        return _on_unit_sphere
    if distance == "mahalanobis":
        centre = dense(reference, "The Mahalanobis distance").mean(axis=0)
        matrix = whitening(dense(reference) - centre)
        if matrix.shape[1]:
            # einsum, unlike BLAS, gives equal rows equal results wherever they stand, which keeps ties.
            return lambda rows: np.einsum("ij,jk->ik", dense(rows) - centre, matrix)
    return lambda rows: rows


def unit_rows(rows: Matrix) -> Matrix:
    """Each row at length 1, or 0. Dividing by its largest entry first makes parallel rows equal."""
    if is_sparse(rows):
        rows = rows.copy()
        rows.eliminate_zeros()
        rows.data /= np.repeat(abs(rows).max(axis=1).toarray().ravel(), np.diff(rows.indptr))
        return normalize(rows, copy=False)
    largest = np.abs(rows).max(axis=1, keepdims=True)
    return normalize(rows / np.where(largest > 0, largest, 1), copy=False)


def _on_unit_sphere(rows: Matrix) -> Matrix:
    """A row of zeros gets an axis of its own, at right angles to every other row."""
    rows = unit_rows(rows)
    empty = (np.asarray(abs(rows).sum(axis=1)).reshape(-1, 1) == 0).astype(float)
    return sparse.hstack([rows, empty], "csr") if is_sparse(rows) else np.hstack([rows, empty])


def _manhattan_search(reference: Matrix, k: int, tallies: sparse.csr_matrix) -> Search:
    if is_sparse(reference):
        reference = reference.copy()  # scikit-learn sorts its arguments in place

    def distances(queries: Matrix) -> np.ndarray:
        if is_sparse(reference):
            return manhattan_distances(queries.copy(), reference)
        return cdist(dense(queries), reference, "cityblock")

    def search(queries: Matrix) -> Neighbours:
        parts = blocks(queries.shape[0], reference.shape[0])
        return stacked(smallest(distances(queries[block]), k, tallies) for block in parts)

    return search
