"""Numbers so large or so small that their squares overflow or vanish.

They are divided by a unit that is a power of two, which rounds nothing. Ordinary numbers have the unit 1.
"""

import numpy as np

from prexp.core.errors import UsageError
from prexp.core.matrices import Matrix, is_sparse

# Single precision, in which many libraries compute, ends not far beyond these.
_SMALLEST, _LARGEST = 1e-30, 1e30
# Past this ratio of two columns, the squares of one vanish in the unit of the other.
_WIDEST_RATIO = 1e100
_CURE = "Scale them, with preprocess.scale=standard or minmax."


def column_units(matrix: Matrix) -> np.ndarray:
    """A unit for each column, near its largest number where that is extreme."""
    units = np.ones(matrix.shape[1])
    doubtful = _doubtful_columns(matrix)
    if len(doubtful):
        units[doubtful] = _units_of(_largest(matrix[:, doubtful]))
    return units


def common_units(matrix: Matrix) -> np.ndarray:
    """The same unit for every column, for a method that adds columns up."""
    units = column_units(matrix)
    if (units == 1).all():
        return units
    largest = _largest(matrix)
    least, most = largest[largest > 0].min(), largest.max()
    if most / _WIDEST_RATIO > least:
        raise UsageError(
            f"Columns of about {least:.0e} and {most:.0e} are too unlike in size to be added up. {_CURE}"
        )
    return np.full(len(units), _units_of(most))


def in_units(matrix: Matrix, units: np.ndarray) -> Matrix:
    """Each column divided by its unit. Ordinary numbers are not copied."""
    if (units == 1).all():
        return matrix
    if is_sparse(matrix):
        divided = matrix.copy()
        divided.data = divided.data / units[divided.indices]
        return divided
    return matrix / units


def check_magnitudes(estimator: object, training: Matrix) -> None:
    """Refuses extreme numbers, unless the estimator declares `takes_extreme_numbers`."""
    if getattr(estimator, "takes_extreme_numbers", False):
        return
    extreme = np.flatnonzero(column_units(training) != 1)
    if len(extreme):
        raise UsageError(
            f"{type(estimator).__name__} cannot be trusted with inputs of about "
            f"{_largest(training[:, extreme])[0]:.0e}. {_CURE}"
        )


def _doubtful_columns(matrix: Matrix) -> np.ndarray:
    """Those that one quick pass cannot show to be ordinary."""
    if is_sparse(matrix):
        sizes = np.abs(matrix.data, dtype=float)
        return np.unique(matrix.indices[(sizes < _SMALLEST) | (sizes > _LARGEST)])
    with np.errstate(over="ignore"):
        squares = np.einsum("ij,ij->j", matrix, matrix).astype(float)
    ordinary = (squares > len(matrix) * _SMALLEST**2) & (squares < _LARGEST**2)
    return np.flatnonzero(~ordinary)


def _largest(matrix: Matrix) -> np.ndarray:
    """Each column's largest absolute value, gaps aside."""
    if is_sparse(matrix):
        largest = np.zeros(matrix.shape[1])
        np.fmax.at(largest, matrix.indices, np.abs(matrix.data))
        return largest
    return np.fmax.reduce(np.abs(matrix, dtype=float), axis=0, initial=0)


def _units_of(largest: np.ndarray) -> np.ndarray:
    extreme = (largest > _LARGEST) | ((largest > 0) & (largest < _SMALLEST))
    return np.where(extreme, np.ldexp(0.5, np.frexp(largest)[1]), 1.0)
