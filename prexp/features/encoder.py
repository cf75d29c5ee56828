"""Imputes, scales and encodes inputs of any kind into one matrix."""

import numpy as np
from scipy import sparse

from prexp.core import limits, schema
from prexp.core.dataset import Inputs
from prexp.core.matrices import Matrix
from prexp.features.scaling import NumberScaler
from prexp.features.subtrees import SubtreeCounts
from prexp.features.texts import TextWeights

# Past this many cells, indicator columns make the matrix sparse.
_DENSE_INDICATOR_CELLS = 1 << 26


class Encoder:
    """Numbers are imputed by their mean and scaled. Indicators, text weights and subtree counts are not.

    The columns are the numbers, the marks of their gaps, the categories, the texts and the subtrees.
    """

    def __init__(self, config: schema.Encoding, training: Inputs) -> None:
        self.scaler = NumberScaler(config, training.numbers)
        self.marks_gaps = config.mark_gaps and self.scaler.has_gaps.any()
        self.levels = [_commonest(codes, config.max_levels) for codes in training.categories.T]
        self.texts = [TextWeights(config.tfidf, column) for column in training.texts.T]
        self.graphs = SubtreeCounts(config.wl_rounds, training.objects) if training.kind == "graph" else None
        self.sparse_indicators = len(training) * sum(map(len, self.levels)) > _DENSE_INDICATOR_CELLS

    def transform(self, inputs: Inputs) -> Matrix:
        """The features of these rows, which are sparse if any part of them is."""
        parts = [self.scaler.transform(inputs.numbers)]
        if self.marks_gaps:
            parts.append(self.scaler.gap_marks(inputs.numbers))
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

    def _indicators(self, categories: np.ndarray) -> sparse.csr_matrix:
        """A gap is a level like any other. A level that training did not keep has no indicator."""
        columns = np.empty(categories.shape, np.int32)
        start = 0
        for position, levels in enumerate(self.levels):
            codes = categories[:, position]
            places = np.minimum(np.searchsorted(levels, codes), len(levels) - 1)
            columns[:, position] = np.where(levels[places] == codes, start + places, -1)
            start += len(levels)
        known = columns >= 0
        row_ends = np.append(0, np.cumsum(known.sum(axis=1)))
        return sparse.csr_matrix((np.ones(row_ends[-1]), columns[known], row_ends), (len(categories), start))


def _commonest(codes: np.ndarray, most: int) -> np.ndarray:
    """Of equally common levels, those that sort first are kept, wherever their rows stand."""
    levels, counts = np.unique(codes, return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[:most]])
