"""Data from Python: a DataFrame or a pair (X, y), given to a run or returned by a user's loader."""

import hashlib
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from prexp.core import schema
from prexp.core.digests import digest
from prexp.core.errors import UsageError
from prexp.datasets import naming
from prexp.datasets.sheet import Sheet, cell_text

if TYPE_CHECKING:
    import pyarrow as pa
    from pandas import DataFrame

    from prexp.core.matrices import Matrix


@dataclass(frozen=True)
class _Given:
    inputs: "DataFrame | Matrix"
    target: "DataFrame | np.ndarray | None"
    is_pair: bool

    @classmethod
    def of(cls, data: object, key: str) -> "_Given":
        """`key` begins each message."""
        if not (isinstance(data, tuple | list) and len(data) == 2):
            return cls(_as_matrix(data, key), None, False)
        inputs = _as_matrix(data[0], key)
        if data[1] is None:
            return cls(inputs, None, True)
        target = data[1].toarray() if hasattr(data[1], "toarray") else data[1]
        try:
            shape = np.shape(target)
        except ValueError as error:
            raise UsageError(
                f"{key}: the rows of y differ in length. Give a column of 0 and 1 for each label."
            ) from error
        if shape[:1] != inputs.shape[:1] or len(shape) > 2:
            raise UsageError(
                f"{key}: X has {inputs.shape[0]:,} rows, and y has the shape {shape}. Give one target a row."
            )
        return cls(inputs, target, True)

    @property
    def is_table(self) -> bool:
        return hasattr(self.inputs, "columns") or self.inputs.dtype.kind not in "biuf"

    def table(self) -> "tuple[pa.Table, list[str]]":
        """With the target's columns last; and their names."""
        import pandas as pd

        from prexp.datasets.readers.arrow import frame_table

        frame = pd.DataFrame(self.inputs).reset_index(drop=True)
        width = frame.shape[1]
        if self.target is not None:
            labels = pd.DataFrame(self.target).reset_index(drop=True)
            if labels.columns.dtype.kind == "i":
                labels.columns = (
                    ["target"] if labels.shape[1] == 1 else [f"y{name}" for name in labels.columns]
                )
            frame = pd.concat([frame, labels], axis=1)
        table = frame_table(frame)
        return table, table.column_names[width:]

    def target_arrays(self) -> dict[str, np.ndarray]:
        """As a .npz file holds them."""
        if self.target is None:
            return {}
        values = np.asarray(self.target)
        if values.dtype == object:
            import pandas as pd

            values = np.where(pd.isna(values), "", np.vectorize(cell_text, [object])(values)).astype(str)
        if hasattr(self.target, "columns"):
            return {"y": values, "label_names": np.array([str(name) for name in self.target.columns])}
        return {"y": values}


def _as_matrix(given: object, key: str) -> "DataFrame | Matrix":
    if hasattr(given, "tocsr") or hasattr(given, "columns"):
        return given
    try:
        matrix = np.asarray(given)
    except ValueError:  # rows of unequal length
        matrix = np.array(None)
    if matrix.ndim == 0 or (matrix.ndim > 2 and matrix.dtype.kind not in "biuf"):
        raise UsageError(
            f"{key}: give a DataFrame, or a pair (X, y) where X has a row of one length for each example."
        )
    return matrix


def returned_sheet(data: object, config: schema.LoaderData) -> Sheet:
    """What a user's loader has returned."""
    import pandas as pd

    from prexp.datasets.readers.arrays import arrays_sheet
    from prexp.datasets.readers.arrow import table_sheet

    function = str(config.part["_target_"])
    key = f"dataset._target_: {function}"
    if not isinstance(data, pd.DataFrame) and not (isinstance(data, tuple | list) and len(data) == 2):
        found = "None" if data is None else f"an object of the type {type(data).__name__}"
        if isinstance(data, tuple):
            found = f"{len(data)} values"
        raise UsageError(f"{key} returned {found}. It must return a pandas DataFrame, or a pair (X, y).")
    given = _Given.of(data, key)
    if 0 in given.inputs.shape:
        raise UsageError(f"{key} returned no data: its shape is {given.inputs.shape}.")
    source = function.rpartition(".")[2]
    if given.is_table:
        table, names = given.table()
        sheet = table_sheet(table, source, naming.verbatim(config, table.column_names))
        if given.is_pair:
            sheet = replace(sheet, targets=tuple(map(sheet.names.index, names)))
    else:
        sheet = arrays_sheet({"X": given.inputs, **given.target_arrays()}, source)
    # What the loader calls y is never an input, even if dataset.target names only a part of it.
    unused = set(sheet.targets or ()) - set(naming.target_positions(sheet, config))
    return replace(sheet, decimal=config.decimal, declared=sheet.declared | dict.fromkeys(unused, "dropped"))


def store_data(data: object, folder: Path) -> dict[str, Any]:
    """Saves a DataFrame or a pair (X, y) under its digest. Gives the keys of dataset=file that read it."""
    given = _Given.of(data, "data")
    save = _save_table if given.is_table else _save_arrays
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path, names = save(given, Path(scratch))
        keys: dict[str, str | list[str]] = {"name": "data"}
        keys["path"] = str(path.replace(folder.resolve() / path.name))
    if names:
        keys["target"] = names if len(names) > 1 else names[0]
    elif given.is_pair:
        keys["target"] = "none"
    return keys


def _save_table(given: _Given, folder: Path) -> tuple[Path, list[str]]:
    from pyarrow import parquet

    table, names = given.table()
    path = folder / "data"
    parquet.write_table(table, path)
    with path.open("rb") as saved:
        name = hashlib.file_digest(saved, "sha256").hexdigest()[:32]
    return path.rename(folder / f"{name}.parquet"), names


def _save_arrays(given: _Given, folder: Path) -> tuple[Path, list[str]]:
    from prexp.datasets.readers.arrays import target_columns

    if isinstance(given.inputs, np.ndarray):
        arrays = {"X": given.inputs}
    else:
        packed = given.inputs.tocsr()
        arrays = {part: np.asarray(getattr(packed, part)) for part in ("data", "indices", "indptr", "shape")}
        arrays["format"] = np.array("csr")
    arrays |= given.target_arrays()
    path = folder / f"{digest(list(arrays), *arrays.values())}.npz"
    np.savez(path, **arrays)  # type: ignore[arg-type]
    return path, list(target_columns(arrays))
