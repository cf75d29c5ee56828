"""An order of the rows that comes from their content, so that no fit depends on how a file was sorted."""

import numpy as np
import pyarrow as pa

from prexp.core.dataset import Dataset
from prexp.core.digests import digest
from prexp.core.matrices import is_sparse, row_fingerprints


def content_ranks(dataset: Dataset) -> np.ndarray:
    """Each row's place when all are sorted. Which of two rows comes first depends on those two alone."""
    inputs = dataset.inputs
    columns = [row_fingerprints(inputs.numbers)] if is_sparse(inputs.numbers) else list(inputs.numbers.T)
    columns += [*inputs.categories.T, *inputs.texts.T]
    if inputs.structures is not None:
        columns.append(np.array([digest(item) for item in inputs.structures]))
    if inputs.frame is not None:
        from pandas.util import hash_pandas_object

        columns.append(hash_pandas_object(inputs.frame, index=False).to_numpy())
    if dataset.groups is not None:
        columns.append(dataset.groups)
    columns += list(dataset.targets.reshape(len(dataset), -1).T)
    if dataset.weights is not None:
        columns.append(dataset.weights)
    if dataset.times is not None:
        columns.append(dataset.times.astype(float))
    return np.argsort(_sorted(columns))


def _sorted(columns: list[np.ndarray]) -> np.ndarray:
    order = np.argsort(columns[0], kind="stable")
    first = columns[0][order]
    if (first[1:] > first[:-1]).all():  # as with most measurements, and then the other columns have no say
        return order
    from pyarrow import compute

    table = pa.table({str(place): column for place, column in enumerate(columns)})
    return compute.sort_indices(table, [(name, "ascending") for name in table.column_names]).to_numpy()


def in_content_order(rows: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Sorted, and then shuffled in a fixed way, since many learners are misled by sorted rows."""
    return rows[np.argsort(ranks[rows])][np.random.RandomState(0).permutation(len(rows))]
