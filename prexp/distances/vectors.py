"""Neighbour searches among vectors, for each distance."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import manhattan_distances
from sklearn.preprocessing import normalize

from prexp.core.matrices import blocks, dense
from prexp.distances.euclidean import EuclideanSearch, SparseEuclideanSearch
from prexp.distances.ranking import Neighbours, smallest, stacked

VECTOR_DISTANCES = ("euclidean", "manhattan", "mahalanobis", "cosine")
Search = Callable[[Any], Neighbours]
_NULL_VARIANCE = 1e-10


def vector_search(distance: str, reference: Any, k: int) -> Search:
    """A function from query rows to their k nearest reference rows."""
    if distance == "manhattan":
        if sparse.issparse(reference):
            reference = reference.copy()  # scikit-learn sorts it in place
            return _exhaustive(lambda queries: manhattan_distances(queries.copy(), reference), reference, k)
        return _exhaustive(lambda queries: cdist(dense(queries), reference, "cityblock"), reference, k)
    embed = _embedding(distance, reference)
    reference = embed(reference)
    if sparse.issparse(reference):
        squared: Search = SparseEuclideanSearch(reference, k)
    else:
        exact = EuclideanSearch(reference, k)
        squared = lambda queries: exact(dense(queries))  # noqa: E731

    def search(queries: Any) -> Neighbours:
        rows, squares = squared(embed(queries))
        return rows, squares / 2 if distance == "cosine" else np.sqrt(squares)

    return search


def whitening(centred: np.ndarray) -> np.ndarray:
    """The matrix that gives centred rows an identity covariance, less their constant directions."""
    directions, variances = principal_axes(centred)
    return directions / np.sqrt(variances)


def principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The principal axes of the standardised columns, in the columns' own units, and the variance on each."""
    rows, width = centred.shape
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / rows)
    # Centring a constant column can leave equal rounding errors, which are no variance.
    inverse = np.divide(1, spread, np.zeros(width), where=np.ptp(centred, axis=0) > 0)
    if rows >= width:
        variances, axes = np.linalg.eigh(centred.T @ centred / rows * np.outer(inverse, inverse))
    else:
        _, singular, transposed = np.linalg.svd(centred * inverse, full_matrices=False)
        variances, axes = singular**2 / rows, transposed.T
    real = variances > _NULL_VARIANCE * max(variances.max(), 1)
    return axes[:, real] * inverse[:, None], variances[real]


def _embedding(distance: str, reference: Any) -> Callable[[Any], Any]:
    """A map after which the distance is Euclidean."""
    if distance == "cosine":
        return _on_unit_sphere
    if distance == "mahalanobis":
        centre = dense(reference, "The Mahalanobis distance").mean(axis=0)
        matrix = whitening(dense(reference) - centre)
        if matrix.shape[1]:
            # einsum, unlike BLAS, gives equal rows equal results wherever they stand, which keeps ties.
            return lambda rows: np.einsum("ij,jk->ik", dense(rows) - centre, matrix)
    return lambda rows: rows


def unit_rows(rows: Any) -> Any:
    """Each row at length 1, or 0. Dividing by its largest entry first makes parallel rows equal."""
    if sparse.issparse(rows):
        rows = rows.copy()
        rows.eliminate_zeros()
        rows.data /= np.repeat(abs(rows).max(axis=1).toarray().ravel(), np.diff(rows.indptr))
        return normalize(rows, copy=False)
    largest = np.abs(rows).max(axis=1, keepdims=True)
    return normalize(rows / np.where(largest > 0, largest, 1), copy=False)


def _on_unit_sphere(rows: Any) -> Any:
    """A row of zeros gets an axis of its own, at right angles to every other row."""
    rows = unit_rows(rows)
    empty = (np.asarray(abs(rows).sum(axis=1)).reshape(-1, 1) == 0).astype(float)
    return sparse.hstack([rows, empty], "csr") if sparse.issparse(rows) else np.hstack([rows, empty])


def _exhaustive(distances: Callable[[Any], np.ndarray], reference: Any, k: int) -> Search:
    def search(queries: Any) -> Neighbours:
        parts = blocks(queries.shape[0], reference.shape[0])
        return stacked([smallest(distances(queries[block]), k) for block in parts])

    return search
