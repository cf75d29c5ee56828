"""Imputes, scales and encodes inputs of any kind into one matrix."""

from typing import Any

import numpy as np
from scipy import sparse

from prexp.core import limits, schema
from prexp.core.dataset import Inputs
from prexp.features.subtrees import SubtreeCounts
from prexp.features.texts import TextWeights

# Past this many cells, indicator columns make the matrix sparse.
_DENSE_INDICATOR_CELLS = 1 << 26


class Encoder:
    """Numbers are imputed by their mean and scaled. Indicators, text weights and subtree counts are not."""

    def __init__(self, config: schema.Encoding, training: Inputs) -> None:
        self.fill, self.offset, self.divisor = _number_statistics(training.numbers, config.scale)
        self.levels = [_commonest(codes, config.max_levels) for codes in training.categories.T]
        self.texts = [TextWeights(config.tfidf, column) for column in training.texts.T]
        self.graphs = SubtreeCounts(config.wl_rounds, training.objects) if training.kind == "graph" else None
        self.sparse_indicators = len(training) * sum(map(len, self.levels)) > _DENSE_INDICATOR_CELLS

    def transform(self, inputs: Inputs) -> Any:
        parts = [self._numbers(inputs.numbers)]
        if self.levels:
            indicators = self._indicators(inputs.categories)
            parts.append(indicators if self.sparse_indicators else indicators.toarray())
        parts += [
            weights.transform(column) for weights, column in zip(self.texts, inputs.texts.T, strict=True)
        ]
        if self.graphs:
            parts.append(self.graphs.transform(inputs.objects))
        if len(parts) == 1:
            return parts[0]
        if any(map(sparse.issparse, parts)):
            return sparse.hstack([sparse.csr_matrix(part) for part in parts], "csr")
        limits.check_dense(
            len(inputs),
            sum(part.shape[1] for part in parts),
            "The encoded data",
            "Lower preprocess.max_levels.",
        )
        return np.hstack(parts)

    def _numbers(self, numbers: Any) -> Any:
        if sparse.issparse(numbers):
            # Not centred, which would fill the matrix.
            scaled = _filled(numbers, self.fill)
            scaled.data /= self.divisor[scaled.indices]
            return scaled
        scaled = numbers - self.offset
        if np.isnan(scaled.sum()):
            np.copyto(scaled, self.fill - self.offset, where=np.isnan(scaled))
        scaled /= self.divisor
        return scaled

    def _indicators(self, categories: np.ndarray) -> Any:
        """A gap is a level like any other. A level that training did not keep has no indicator."""
        columns, start = np.empty(categories.shape, np.int32), 0
        for position, levels in enumerate(self.levels):
            codes = categories[:, position]
            places = np.minimum(np.searchsorted(levels, codes), len(levels) - 1)
            columns[:, position] = np.where(levels[places] == codes, start + places, -1)
            start += len(levels)
        known = columns >= 0
        row_ends = np.append(0, np.cumsum(known.sum(axis=1)))
        return sparse.csr_matrix((np.ones(row_ends[-1]), columns[known], row_ends), (len(categories), start))


def _filled(numbers: Any, fill: np.ndarray) -> Any:
    """A copy without gaps. It is sorted, since a library that sorted it in place would change later sums."""
    filled = sparse.csr_matrix(numbers, dtype=float, copy=True)
    filled.sort_indices()
    gaps = np.isnan(filled.data)
    filled.data[gaps] = fill[filled.indices[gaps]]
    return filled


def _commonest(codes: np.ndarray, most: int) -> np.ndarray:
    levels, counts = np.unique(codes, return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[:most]])


def _number_statistics(numbers: Any, scale: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column: the value for gaps, and what to subtract and divide by."""
    rows, width = numbers.shape
    if sparse.issparse(numbers):
        from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

        mean, variance = map(np.nan_to_num, mean_variance_axis(numbers, axis=0))
        if np.isnan(numbers.data).any():
            numbers = _filled(numbers, mean)
            variance = mean_variance_axis(numbers, axis=0)[1]
        extent = np.abs(min_max_axis(numbers, axis=0)).max(axis=0)
        divisor = {"standard": np.sqrt(variance), "minmax": extent, "none": np.ones(width)}[scale]
        return mean, np.zeros(width), np.where(divisor > 1e-12 * np.abs(mean), divisor, 1)
    mean = numbers.mean(axis=0)
    if np.isnan(mean).any():
        gaps = np.isnan(numbers)
        mean = np.nansum(numbers, axis=0) / np.maximum(rows - gaps.sum(axis=0), 1)
        numbers = np.where(gaps, mean, numbers)
    if scale == "none":
        return mean, np.zeros(width), np.ones(width)
    if scale == "minmax":
        offset = numbers.min(axis=0)
        divisor = numbers.max(axis=0) - offset
    else:
        offset, centred = mean, numbers - mean
        divisor = np.sqrt(np.einsum("ij,ij->j", centred, centred) / rows)
    # What is left of a constant column is the rounding error of its mean.
    return mean, offset, np.where(divisor > rows * np.finfo(float).eps * np.abs(mean), divisor, 1)
