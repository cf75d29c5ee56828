"""Small operations on feature matrices that several layers need."""

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from scipy import sparse

from prexp.core import limits

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from typing_extensions import TypeIs

# Features, dense or sparse, with a row for each example.
Matrix: TypeAlias = np.ndarray | sparse.csr_matrix


def is_sparse(matrix: object) -> "TypeIs[sparse.csr_matrix]":
    """SciPy's test, in a form that type checkers follow."""
    return sparse.issparse(matrix)


def dense(matrix: Matrix, user: str = "This method") -> np.ndarray:
    """The matrix in full. `user` is named in the refusal of one that would be too large."""
    if not is_sparse(matrix):
        return matrix
    rows, columns = matrix.shape
    limits.check_dense(
        rows,
        columns,
        f"{user} cannot take sparse data, which in full",
        "Use preprocess=kbest, or a method that takes sparse data, such as logistic, svm or knn.",
    )
    return matrix.toarray()


def as_accepted_by(estimator: "BaseEstimator", matrix: Matrix) -> Matrix:
    """Sparse data stays sparse unless the estimator cannot take it."""
    if is_sparse(matrix):
        from sklearn.utils import get_tags

        if not get_tags(estimator).input_tags.sparse:
            return dense(matrix, type(estimator).__name__)
    # Jobs share the matrix, and a user's estimator may write to it.
    trusted = type(estimator).__module__.startswith(("prexp.", "sklearn."))
    return matrix if trusted else matrix.copy()


def blocks(rows: int, width: int, cells: int = 1 << 21) -> list[slice]:
    """Slices of the rows, each small enough that a matrix of that width stays within `cells` numbers."""
    step = max(1, cells // max(1, width))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def row_fingerprints(matrix: Matrix) -> np.ndarray:
    """A 64-bit hash of each row, equal for equal rows."""
    width: int = matrix.shape[1]
    halves = np.random.RandomState(0).randint(0, 2**63, width, np.uint64)
    weights = halves * np.uint64(2) + np.uint64(1)

    def mixed(values: np.ndarray) -> np.ndarray:
        bits = (values + 0.0).astype(np.float64, copy=False).view(np.uint64)
        return bits ^ (bits >> np.uint64(32))

    if is_sparse(matrix):
        totals = np.zeros(matrix.nnz + 1, np.uint64)
        np.cumsum(mixed(matrix.data) * weights[matrix.indices], out=totals[1:])
        return np.diff(totals[matrix.indptr])
    return np.concatenate([mixed(matrix[rows]) @ weights for rows in blocks(len(matrix), width, 1 << 16)])
