"""Data that comes from Python, or goes to it as a DataFrame."""

import hashlib
import tempfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from prexp.core.dataset import Column, Inputs
from prexp.core.digests import digest
from prexp.core.errors import UsageError
from prexp.datasets import spelling, structures
from prexp.datasets.assembly import new_inputs
from prexp.datasets.encoding import with_role
from prexp.datasets.sheet import STRUCTURE, cell_text


def inputs_from_frame(frame: Any, columns: tuple[Column, ...], image_shape: tuple[int, ...] | None) -> Inputs:
    import pandas as pd

    from prexp.datasets.readers.arrow import frame_sheet

    table = pd.DataFrame(frame)
    sheet = replace(frame_sheet(table, "The data"), named=not isinstance(table.columns, pd.RangeIndex))
    return new_inputs(sheet, columns, image_shape)


def frame_from_inputs(inputs: Inputs, columns: tuple[Column, ...]) -> Any:
    """The input columns in their order: numbers as floats, and all else as text."""
    import pandas as pd

    from prexp.core.matrices import dense

    if inputs.structures is not None:
        return pd.DataFrame({STRUCTURE: [structures.to_json(item) for item in inputs.structures]})
    cells: dict[str, Any] = {}
    numbers = dense(inputs.numbers, "A DataFrame")
    for column, values in zip(with_role(columns, "number", "date"), numbers.T, strict=True):
        cells[column.name] = np.array([_iso_date(day) for day in values]) if column.role == "date" else values
    for column, codes in zip(with_role(columns, "category"), inputs.categories.T, strict=True):
        unseen = f"not {max(column.levels, key=len, default='known')}"
        cells[column.name] = np.array([*column.levels, unseen, None], object)[codes]
    cells |= {
        column.name: texts for column, texts in zip(with_role(columns, "text"), inputs.texts.T, strict=True)
    }
    return pd.DataFrame({column.name: cells[column.name] for column in columns if column.is_input})


def _iso_date(days: float) -> str | None:
    return None if np.isnan(days) else (spelling.EPOCH + timedelta(days=days)).isoformat()


def store_data(data: Any, folder: Path) -> dict[str, Any]:
    """Saves a DataFrame or a pair (X, y) under its digest. Gives the keys of dataset=file that read it."""
    inputs, target = data if isinstance(data, tuple | list) and len(data) == 2 else (data, None)
    keys: dict[str, Any] = {"name": "data"}
    if target is None and inputs is not data:
        keys["target"] = "none"
    if not hasattr(inputs, "tocsr") and not hasattr(inputs, "columns"):
        inputs = _as_matrix(inputs)
    rows = inputs.shape[0]
    if target is not None and np.shape(target)[:1] != (rows,):
        raise UsageError(
            f"data: X has {rows:,} rows, and y has the shape {np.shape(target)}. Give one target a row."
        )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        if hasattr(inputs, "columns") or inputs.dtype.kind not in "biuf":
            path, names = _save_table(inputs, target, Path(scratch))
        else:
            path, names = _save_arrays(inputs, target, Path(scratch))
        keys["path"] = str(path.replace(folder.resolve() / path.name))
    return keys | ({"target": names if len(names) > 1 else names[0]} if names else {})


def _as_matrix(given: Any) -> np.ndarray:
    try:
        matrix = np.asarray(given)
    except ValueError:  # rows of unequal length
        matrix = np.array(None)
    if matrix.ndim == 0:
        raise UsageError(
            "data: give a DataFrame, or a pair (X, y) where X has a row of one length for each example."
        )
    return matrix


def _save_table(inputs: Any, target: Any, folder: Path) -> tuple[Path, list[str]]:
    import pandas as pd
    from pyarrow import parquet

    from prexp.datasets.readers.arrow import frame_table

    frame = pd.DataFrame(inputs).reset_index(drop=True)
    width = frame.shape[1]
    if target is not None:
        labels = pd.DataFrame(target).reset_index(drop=True)
        if labels.columns.dtype.kind == "i":
            labels.columns = ["target"] if labels.shape[1] == 1 else [f"y{name}" for name in labels.columns]
        frame = pd.concat([frame, labels], axis=1)
    table, path = frame_table(frame), folder / "data"
    parquet.write_table(table, path)
    with path.open("rb") as saved:
        name = hashlib.file_digest(saved, "sha256").hexdigest()[:32]
    return path.rename(folder / f"{name}.parquet"), table.column_names[width:]


def _save_arrays(inputs: Any, target: Any, folder: Path) -> tuple[Path, list[str]]:
    from prexp.datasets.readers.arrays import target_columns

    arrays: dict[str, Any] = {"X": inputs}
    if hasattr(inputs, "tocsr"):
        packed = inputs.tocsr()
        arrays = {part: np.asarray(getattr(packed, part)) for part in ("data", "indices", "indptr", "shape")}
        arrays["format"] = np.array("csr")
    names = []
    if target is not None:
        values = target.toarray() if hasattr(target, "toarray") else np.asarray(target)
        if values.dtype == object:
            import pandas as pd

            values = np.where(pd.isna(values), "", np.vectorize(cell_text, [object])(values)).astype(str)
        arrays["y"] = values
        if hasattr(target, "columns"):
            arrays["label_names"] = np.array([str(name) for name in target.columns])
        names = list(target_columns(arrays))
    path = folder / f"{digest(list(arrays), *(np.asarray(array) for array in arrays.values()))}.npz"
    np.savez(path, **arrays)
    return path, names
