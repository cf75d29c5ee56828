"""Makes inputs from a sheet, by a description of columns that may come from other data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from prexp.core import limits
from prexp.core.dataset import Column, Inputs
from prexp.core.errors import UsageError, counted, listing
from prexp.datasets import naming
from prexp.datasets.columns import values
from prexp.datasets.columns.roles import SPARSE
from prexp.datasets.sheet import Sheet

if TYPE_CHECKING:
    from scipy import sparse

    from prexp.core.matrices import Matrix

Placed = tuple[Sheet, dict[str, int]]  # a sheet, and where it has each column

# Columns are copied into the matrix a cache line at a time.
_BATCH = 8


def with_role(columns: Sequence[Column], *roles: str) -> list[Column]:
    return [column for column in columns if column.role in roles]


def located(sheet: Sheet, columns: Sequence[Column], needed: Sequence[Column]) -> Placed:
    """The position of each needed column: by name, or by order where either side has no names."""
    names = [column.name for column in columns]
    if sheet.open_ended:
        sheet = _resized(sheet, [column.name for column in columns if column.role != "target"])
    places = {name: position for position, name in enumerate(sheet.names)} if sheet.named else {}
    if sheet.named and any(column.name not in places for column in needed):
        loose = {naming.folded(name): position for name, position in places.items()}
        places |= {
            name: loose[key] for name in names if name not in places and (key := naming.folded(name)) in loose
        }
    if not sheet.named or ("0" in names and not places.keys() & set(names)):
        places = _by_order(sheet, columns)
    if missing := [_with_its_use(column) for column in needed if column.name not in places]:
        raise UsageError(
            f"{sheet.source} lacks {counted(len(missing), 'column')} of the training data: "
            f"{listing(missing)}. It has: {listing(sheet.names, 24)}. Add or rename what is missing."
        )
    return sheet, places


def _with_its_use(column: Column) -> str:
    return f"'{column.name}' (which cost.matrix names)" if column.cost_names else f"'{column.name}'"


def _by_order(sheet: Sheet, columns: Sequence[Column]) -> dict[str, int]:
    if layout := naming.in_order(columns, len(sheet.names)):
        return {column.name: position for position, column in enumerate(layout)}
    raise UsageError(
        f"{sheet.source} has {counted(len(sheet.names), 'column')}, and the training data has "
        f"{len(columns)}. With no header to match, give the same columns in the same order."
    )


def _resized(sheet: Sheet, names: list[str]) -> Sheet:
    assert sheet.block is not None
    block = sheet.block.copy()
    block.resize(sheet.rows, len(names))
    targets = {len(names) + place: fetch for place, fetch in enumerate(sheet.columns.values())}
    return replace(sheet, block=block, names=[*names, *sheet.names[sheet.block.shape[1] :]], columns=targets)


def table_inputs(sheet: Sheet, columns: Sequence[Column], places: dict[str, int]) -> Inputs:
    """The numbers, categories and texts of a sheet."""
    categories = with_role(columns, "category")
    texts = with_role(columns, "text")
    codes = np.empty((sheet.rows, len(categories)), np.int32)
    for index, column in enumerate(categories):
        codes[:, index] = values.category_codes(sheet.words(places[column.name]), column)
    strings = np.empty((sheet.rows, len(texts)), object)
    for index, column in enumerate(texts):
        words = sheet.words(places[column.name])
        strings[:, index] = words.spread(words.levels, object)
    return Inputs(number_matrix(sheet, with_role(columns, "number", "date"), places), codes, strings)


def number_matrix(sheet: Sheet, columns: Sequence[Column], places: dict[str, int]) -> "Matrix":
    is_sparse = any(column.style == SPARSE for column in columns)
    if not (is_sparse and sheet.is_sparse):
        limits.check_dense(sheet.rows, len(columns), sheet.source, "Use fewer rows, or dataset.drop.")
    in_block = np.array([places[column.name] not in sheet.columns for column in columns], bool)
    loose = [column for column, inside in zip(columns, in_block, strict=True) if not inside]
    matrix = _loose_part(sheet, loose, places)
    if in_block.any():
        packed = [column for column, inside in zip(columns, in_block, strict=True) if inside]
        block = _block_part(sheet, packed, places)
        order = np.argsort(np.argsort(~in_block, kind="stable"))
        matrix = stacked([block, matrix], axis=1)[:, order] if loose else block
    return _as_csr(matrix) if is_sparse else as_dense(matrix)


def _loose_part(sheet: Sheet, columns: list[Column], places: dict[str, int]) -> np.ndarray:
    matrix = np.empty((sheet.rows, len(columns)))
    buffer = np.empty((_BATCH, sheet.rows))
    for start in range(0, len(columns), _BATCH):
        batch = columns[start : start + _BATCH]
        for index, column in enumerate(batch):
            buffer[index] = values.numbers(sheet, places[column.name], column)
        matrix[:, start : start + _BATCH] = buffer[: len(batch)].T
    return matrix


def _block_part(sheet: Sheet, columns: list[Column], places: dict[str, int]) -> "Matrix":
    positions = [places[column.name] for column in columns]
    assert sheet.block is not None
    block = sheet.block if positions == list(range(sheet.block.shape[1])) else sheet.block[:, positions]
    if not isinstance(block, np.ndarray):
        data = values.without_gap_numbers(block.data, columns[0].gap_words)
        block = type(block)((data, block.indices, block.indptr), block.shape)
        infinite = block.indices[np.isinf(data)]
    else:
        block = values.without_gap_numbers(block, columns[0].gap_words)
        infinite = np.flatnonzero(np.isinf(block).any(axis=0))
    if len(infinite):
        values.numbers(sheet, positions[infinite[0]], columns[infinite[0]])  # reports the row
    return block


def stacked(matrices: Sequence["Matrix"], axis: int) -> "Matrix":
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        return np.concatenate(matrices, axis)
    from scipy import sparse

    stack = sparse.hstack if axis else sparse.vstack
    return _as_csr(stack([_as_csr(matrix) for matrix in matrices]))


def _as_csr(matrix: "Matrix") -> "sparse.csr_matrix":
    from scipy import sparse

    packed = sparse.csr_matrix(matrix, dtype=np.float64, copy=True)
    packed.sum_duplicates()
    packed.eliminate_zeros()
    # scikit-learn's compiled solvers take 32-bit indices only.
    packed.indices = packed.indices.astype(np.int32)
    packed.indptr = packed.indptr.astype(np.int32)
    return packed


def as_dense(matrix: "Matrix") -> np.ndarray:
    return np.ascontiguousarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray(), np.float64)


def joined_inputs(parts: Sequence[Inputs]) -> Inputs:
    if len(parts) == 1:
        return parts[0]
    structures = [part.structures for part in parts if part.structures is not None]
    return replace(
        parts[0],
        numbers=stacked([part.numbers for part in parts], axis=0),
        categories=np.concatenate([part.categories for part in parts]),
        texts=np.concatenate([part.texts for part in parts]),
        structures=np.concatenate(structures) if structures else None,
        amounts={name: np.concatenate([part.amounts[name] for part in parts]) for name in parts[0].amounts},
    )
