"""Formats that hold a matrix and its targets: LIBSVM, NumPy's .npz and MATLAB's .mat."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from prexp.core import limits
from prexp.core.dataset import Column
from prexp.core.errors import UsageError, listing
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet, cell_text, numbered

if TYPE_CHECKING:
    from prexp.core.matrices import Matrix

_INPUT_NAMES = ("x", "data", "features", "fea", "inputs", "images", "x_train", "x_test", "arr_0")
_TARGET_NAMES = ("y", "target", "targets", "label", "labels", "gnd", "class", "y_train", "y_test", "arr_1")
_SPARSE_PARTS = (
    "format",
    "shape",
    "data",
    "indices",
    "indptr",
    "row",
    "col",
    "coords",
    "offsets",
    "_is_array",
)


def read_libsvm(request: Request) -> Sheet:
    from sklearn.datasets import load_svmlight_file

    several = bool(re.search(rb"(?m)^[-+.\d]+,", request.head))
    with request.open() as stream:
        # Columns keep the file's own indices, so that a test file lines up even if it lacks the first.
        block, labels = load_svmlight_file(stream, zero_based=True, multilabel=several)
    has_x0 = request.columns[0].name == "x0" if request.columns else (block.indices == 0).any()
    start = 0 if has_x0 else 1
    names = numbered(block.shape[1], "x")[start:]
    targets = {"target": labels}
    if several:
        known = [column.name for column in request.columns if column.role == "target"]
        present = [{f"y{cell_text(label)}" for label in row} for row in labels]
        every = [f"y{cell_text(label)}" for label in sorted({label for row in labels for label in row})]
        targets = {name: [int(name in row) for row in present] for name in known or every}
    return replace(Sheet.of_matrix(request.name, block[:, start:], names, targets), open_ended=True)


def read_npz(request: Request) -> Sheet:
    with request.open() as stream, np.load(stream, allow_pickle=False) as archive:
        try:
            arrays = dict(archive)
        except ValueError as error:
            raise UsageError(
                f"{request.name} holds pickled objects, which could run code, or is damaged. "
                "Save arrays of numbers or text, as in y.astype(str)."
            ) from error
    if {"data", "shape"} <= arrays.keys() and arrays.keys() & {"format", "indptr"}:
        matrix = _sparse_matrix(request, arrays)
        arrays = {name: array for name, array in arrays.items() if name not in _SPARSE_PARTS} | {"X": matrix}
    return arrays_sheet(arrays, request.name, request.columns)


def _sparse_matrix(request: Request, arrays: Mapping[str, np.ndarray]) -> sparse.csr_matrix:
    if "format" in arrays:
        with request.open() as stream:
            matrix = sparse.load_npz(stream)
    else:  # saved by hand, as was usual before SciPy had save_npz
        matrix = sparse.csr_matrix(
            (arrays["data"], arrays["indices"], arrays["indptr"]), tuple(arrays["shape"])
        )
    if hasattr(matrix, "check_format"):  # SciPy trusts the indices, and would crash on damaged ones
        matrix.check_format()
    return sparse.csr_matrix(matrix)


def read_mat(request: Request) -> Sheet:
    from scipy.io import loadmat, whosmat

    if request.head.startswith(b"MATLAB 7.3"):
        raise UsageError(
            f"{request.name} is in MATLAB's HDF5 format, which is not read. Save it with save -v7."
        )
    with request.open() as stream:
        content = io.BytesIO(stream.read())
    for name, shape, kind in whosmat(content):
        if kind != "sparse":
            limits.check_dense(shape[0], math.prod(shape[1:]), f"{name} in {request.name}", "Use fewer rows.")
    arrays = {
        name: array for name, array in loadmat(content, spmatrix=True).items() if not name.startswith("__")
    }
    for name, array in arrays.items():
        if array.dtype == object:  # a cell array of labels
            arrays[name] = np.array(
                [cell_text(np.squeeze(cell)[()]) if np.size(cell) else "" for cell in array.flat]
            )
    return arrays_sheet(arrays, request.name, request.columns)


def _first(arrays: Mapping[str, "Matrix"], usual: tuple[str, ...]) -> str | None:
    names = {name.casefold(): name for name in arrays}
    return next((names[name] for name in usual if name in names), None)


def target_columns(arrays: Mapping[str, "Matrix"]) -> dict[str, np.ndarray]:
    name = _first(arrays, _TARGET_NAMES)
    if name is None:
        return {}
    values = arrays[name]
    if not isinstance(values, np.ndarray):
        values = values.toarray()
    if values.size == max(values.shape, default=1):
        return {name: values.ravel()}
    names = arrays["label_names"].tolist() if "label_names" in arrays else numbered(values.shape[1], name)
    return dict(zip(names, values.T, strict=True))


def arrays_sheet(arrays: dict[str, "Matrix"], source: str, columns: Sequence[Column] = ()) -> Sheet:
    """From arrays by their names. `columns` are those of the training data, if these are new rows."""
    matrices = [name for name, array in arrays.items() if array.ndim > 1 and min(array.shape) > 1]
    name = _first(arrays, _INPUT_NAMES) or (matrices[0] if len(matrices) == 1 else None)
    if name is None or arrays[name].dtype.kind not in "biuf":
        raise UsageError(
            f"{source} holds {listing(arrays)}. Save the inputs as X, all numbers, and the target as y."
        )
    block = arrays.pop(name)
    targets = target_columns(arrays)
    notes = []
    rows = len(next(iter(targets.values()))) if targets else block.shape[0]
    if block.ndim == 2 and block.shape[0] != rows == block.shape[1]:
        block = block.T
        notes.append(f"{name} has a column for each example, so it is transposed.")
    if block.shape[0] != rows:
        raise UsageError(f"{source}: {name} has {block.shape[0]:,} rows and the target has {rows:,}.")
    image_shape = block.shape[1:] if block.ndim == 3 or (block.ndim == 4 and block.shape[3] == 3) else None
    width = math.prod(block.shape[1:])
    names = numbered(width, "x")
    if sparse.issparse(block):
        block = sparse.csr_matrix(block, dtype=np.float64)
    else:
        limits.check_dense(rows, width, source, "Use fewer rows.")
        block = block.reshape(rows, width).astype(np.float64, copy=False)
    # Another vector with a value for each row is an input only if the config names it, as the group, say.
    others = {
        key: array.ravel()
        for key, array in arrays.items()
        if key not in targets and array.shape in ((rows,), (rows, 1), (1, rows))
    }
    sheet = Sheet.of_matrix(
        source, block, names, targets | others, image_shape=image_shape, notes=tuple(notes)
    )
    end = width + len(targets)
    return replace(
        sheet,
        named=not columns or columns[0].name == "x0",
        targets=tuple(range(width, end)),
        declared=dict.fromkeys(range(end, len(sheet.names)), "dropped"),
    )
