"""Exact Euclidean neighbours. Fast arithmetic only screens candidates; float64 differences rank them."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from prexp.core.matrices import Matrix, blocks, dense
from prexp.distances.ranking import TIE, Neighbours, kth_bound, rank, stacked, within

_SCREEN_CELLS = 1 << 22
_TREE_SPARE = 8


class EuclideanSearch:
    """Finds the k nearest of the given rows, with their squared distances."""

    def __init__(self, reference: np.ndarray, k: int, tallies: sparse.csr_matrix) -> None:
        self.k = k
        self._reference = reference
        self._tallies = tallies
        self._centre = self._reference.mean(axis=0)
        # A power of two scales without rounding, and keeps squares within float32's range.
        self._scale = 2.0 ** -np.frexp(np.ptp(self._reference, axis=0).max())[1]
        self._screens: dict[type, np.ndarray] = {}
        rows, width = self._reference.shape
        tree_pays = width <= 8 and rows > 10 * 2**width * (k + _TREE_SPARE) ** 0.5 + 100 * k + 2000
        self._tree = KDTree(self._reference) if tree_pays else None

    def __call__(self, queries: Matrix) -> Neighbours:
        if self._tree is None:
            return self._by_screen(dense(queries))
        return self._by_tree(self._tree, dense(queries))

    def _by_tree(self, tree: KDTree, queries: np.ndarray) -> Neighbours:
        rough, rows = tree.query(queries, self.k + _TREE_SPARE)
        owners = np.repeat(np.arange(len(queries)), rows.shape[1])
        found = self._rank(queries, owners, np.sort(rows, axis=1).ravel())
        # Where the last spare ties with the k-th, other rows at that distance may have been missed.
        unsure = rough[:, -1] <= rough[:, self.k - 1] * (1 + 1e-9)
        if unsure.any():
            for array, screened in zip(found, self._by_screen(queries[unsure]), strict=True):
                array[unsure] = screened
        return found

    def _by_screen(self, queries: np.ndarray) -> Neighbours:
        parts = []
        # A block of few queries would spend its time reading the reference rows, not multiplying.
        cells = max(_SCREEN_CELLS, 48 * len(self._reference))
        for block in blocks(len(queries), len(self._reference), cells):
            part = queries[block]
            scaled = (part - self._centre) * self._scale
            candidates = self._screen(scaled, np.float32) if np.abs(scaled).max() < 1e12 else None
            if candidates is None or len(candidates[0]) > len(part) * (4 * self.k + 200):
                candidates = self._screen(scaled, np.float64)
            parts.append(self._rank(part, *candidates))
        return stacked(parts)

    def _screen(self, scaled: np.ndarray, precision: type) -> tuple[np.ndarray, np.ndarray]:
        """Every pair that can be among the k nearest, given the rounding error of the product.

        The product gives D - |q|², for squared distance D, to within g (|q| + |x|)², where g covers the
        rounding of the inputs and of a sum of d + 1 terms. As |x| <= |q| + sqrt(D), that is at most
        g (8 |q|² + 2 D).
        """
        info: np.finfo = np.finfo(precision)
        error = (scaled.shape[1] + 8) * float(info.eps) * 0.51
        extended: np.ndarray = np.column_stack([scaled, np.ones(len(scaled))]).astype(precision)
        rough = extended @ self._screen_matrix(precision)
        norms = np.einsum("ij,ij->i", scaled, scaled)
        slack = 8 * error * norms + scaled.shape[1] * float(info.tiny)
        kth = (kth_bound(rough, self.k) + norms + slack) / max(1 - 2 * error, 1e-9) * (1 + TIE)
        bounds = (kth * (1 + 2 * error) + slack - norms).astype(precision)
        return within(rough, np.nextafter(bounds, precision(np.inf)))

    def _screen_matrix(self, precision: type) -> np.ndarray:
        if precision not in self._screens:
            rows, width = self._reference.shape
            matrix: np.ndarray = np.empty((width + 1, rows), precision)
            for block in blocks(rows, width, 1 << 16):
                scaled = (self._reference[block] - self._centre) * self._scale
                matrix[:-1, block] = -2 * scaled.T
                matrix[-1, block] = np.einsum("ij,ij->i", scaled, scaled)
            self._screens[precision] = matrix
        return self._screens[precision]

    def _rank(self, queries: np.ndarray, owners: np.ndarray, rows: np.ndarray) -> Neighbours:
        distances = np.empty(len(rows))
        for block in blocks(len(rows), queries.shape[1], 1 << 15):
            differences = self._reference.take(rows[block], axis=0)
            differences -= queries.take(owners[block], axis=0)
            np.einsum("ij,ij->i", differences, differences, out=distances[block])
        return rank(owners, rows, distances, self.k, self._tallies)


class SparseEuclideanSearch:
    """The same for sparse rows. The product ranks them too, but for pairs where it cancels."""

    def __init__(self, reference: sparse.csr_matrix, k: int, tallies: sparse.csr_matrix) -> None:
        self.k = k
        self._reference = reference
        self._tallies = tallies
        self._doubled_columns = (-2 * reference).T.tocsr()
        self._norms = _squared_norms(reference)
        self._longest = np.diff(reference.indptr).max()

    def __call__(self, queries: Matrix) -> Neighbours:
        queries = sparse.csr_matrix(queries)
        return stacked([self._search(queries[block]) for block in blocks(queries.shape[0], len(self._norms))])

    def _search(self, queries: sparse.csr_matrix) -> Neighbours:
        """The product gives D to within g (|q|² + |x|²), which is at most g (3 |q|² + 2 D)."""
        norms = _squared_norms(queries)
        rough = (queries @ self._doubled_columns).toarray()
        rough += self._norms
        error = (self._longest + np.diff(queries.indptr) + 8) * np.finfo(float).eps
        slack = 3 * error * norms
        bounds = (kth_bound(rough, self.k) + norms + slack) * (1 + 5 * error + TIE) + slack
        owners, rows = within(rough, bounds - norms)
        distances = rough[owners, rows] + norms[owners]
        cancelled = np.flatnonzero(distances < (norms[owners] + self._norms[rows]) / 4)
        for block in blocks(len(cancelled), self._longest + np.diff(queries.indptr).max()):
            pairs = cancelled[block]
            distances[pairs] = _squared_norms(queries[owners[pairs]] - self._reference[rows[pairs]])
        return rank(owners, rows, distances, self.k, self._tallies)


def _squared_norms(rows: sparse.csr_matrix) -> np.ndarray:
    return rows.multiply(rows) @ np.ones(rows.shape[1])
