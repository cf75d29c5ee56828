"""Fills the gaps in numbers, marks where they were, and scales the columns."""

import numpy as np
from scipy import sparse

from prexp.core import schema
from prexp.core.magnitudes import column_units, in_units
from prexp.core.matrices import Matrix, is_sparse


class NumberScaler:
    """A gap gets its column's mean. Sparse numbers are not centred, which would fill the matrix."""

    def __init__(self, config: schema.Encoding, training: Matrix) -> None:
        self.units = column_units(training)
        numbers = in_units(training, self.units)
        self.fill, self.has_gaps = _means_and_gaps(numbers)
        self.offset = np.zeros(len(self.fill))
        self.divisor = np.ones(len(self.fill))
        if config.scale == "none":
            self.fill *= self.units
            self.units = np.ones(len(self.fill))
            return
        if self.has_gaps.any():
            numbers = _filled(numbers, self.fill)
        if is_sparse(numbers):
            spread = _sparse_spread(numbers, config.scale)
            rounding = 1e-12
        else:
            self.offset, spread = _offset_and_spread(numbers, self.fill, config.scale)
            rounding = len(numbers) * float(np.finfo(float).eps)
        # What is left of a constant column is the rounding error of its mean.
        varies = spread > rounding * np.abs(self.fill)
        self.divisor = np.where(varies, spread, np.inf if config.zero_constant else 1)

    def transform(self, numbers: Matrix) -> Matrix:
        """A new matrix, without gaps."""
        numbers = in_units(numbers, self.units)
        if is_sparse(numbers):
            filled = _filled_sparse(numbers, self.fill)
            filled.data /= self.divisor[filled.indices]
            return filled
        scaled = numbers - self.offset
        if np.isnan(scaled).any():
            np.copyto(scaled, self.fill - self.offset, where=np.isnan(scaled))
        scaled /= self.divisor
        return scaled

    def gap_marks(self, numbers: Matrix) -> Matrix:
        """An indicator of the gap, for each column that had one in the training rows."""
        columns = numbers[:, np.flatnonzero(self.has_gaps)]
        if is_sparse(columns):
            columns.data = np.isnan(columns.data).astype(float)
            columns.eliminate_zeros()
            return columns.sorted_indices()
        return np.isnan(columns).astype(float)


def _filled(numbers: Matrix, fill: np.ndarray) -> Matrix:
    if is_sparse(numbers):
        return _filled_sparse(numbers, fill)
    return np.where(np.isnan(numbers), fill, numbers)


def _filled_sparse(numbers: sparse.csr_matrix, fill: np.ndarray) -> sparse.csr_matrix:
    """A copy without gaps. It is sorted, since a library that sorted it in place would change later sums."""
    filled = sparse.csr_matrix(numbers, dtype=float, copy=True)
    filled.sort_indices()
    gaps = np.isnan(filled.data)
    filled.data[gaps] = fill[filled.indices[gaps]]
    return filled


def _means_and_gaps(numbers: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """For each column: the mean of its values, or 0 if it has none, and whether it has a gap."""
    if is_sparse(numbers):
        from sklearn.utils.sparsefuncs import mean_variance_axis

        gaps = np.bincount(numbers.indices[np.isnan(numbers.data)], minlength=numbers.shape[1])
        return np.nan_to_num(mean_variance_axis(numbers, axis=0)[0]), gaps > 0
    means = numbers.mean(axis=0)
    has_gaps = np.isnan(means)
    if has_gaps.any():
        counts = len(numbers) - np.isnan(numbers).sum(axis=0)
        means = np.nansum(numbers, axis=0) / np.maximum(counts, 1)
    return means, has_gaps


def _sparse_spread(numbers: sparse.csr_matrix, scale: str) -> np.ndarray:
    from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

    if scale == "minmax":
        return np.abs(min_max_axis(numbers, axis=0)).max(axis=0)
    return np.sqrt(mean_variance_axis(numbers, axis=0)[1])


def _offset_and_spread(numbers: np.ndarray, means: np.ndarray, scale: str) -> tuple[np.ndarray, np.ndarray]:
    if scale == "minmax":
        least = numbers.min(axis=0)
        return least, numbers.max(axis=0) - least
    centred = numbers - means
    return means, np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(numbers))
