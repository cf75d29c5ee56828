"""Inputs from a DataFrame of new rows, and inputs as a DataFrame."""

from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np

from prexp.core.dataset import Column, Inputs
from prexp.datasets import spelling
from prexp.datasets.columns import structures
from prexp.datasets.columns.encoding import with_role
from prexp.datasets.columns.new_rows import new_inputs
from prexp.datasets.sheet import STRUCTURE

if TYPE_CHECKING:
    from pandas import DataFrame


def inputs_from_frame(
    frame: "DataFrame | np.ndarray", columns: tuple[Column, ...], image_shape: tuple[int, ...] | None
) -> Inputs:
    """New rows, read by the description of a model's training data."""
    import pandas as pd

    from prexp.datasets.readers.arrow import frame_sheet

    table = pd.DataFrame(frame)
    sheet = replace(frame_sheet(table, "The data"), named=not isinstance(table.columns, pd.RangeIndex))
    return new_inputs(sheet, columns, image_shape)


def frame_from_inputs(inputs: Inputs, columns: tuple[Column, ...]) -> "DataFrame":
    """The input columns, with any amounts and groups. `inputs_from_frame` reads it back."""
    frame = _input_columns(inputs, columns)
    beside = {
        column.name: inputs.amounts[column.cost_names[0]]
        for column in columns
        if column.cost_names and column.name not in frame
    }
    if inputs.groups is not None:
        beside |= {column.name: inputs.groups.astype(str) for column in with_role(columns, "group")}
    if not beside:
        return frame
    frame = frame.assign(**beside)
    return frame[[column.name for column in columns if column.name in frame]]


def _input_columns(inputs: Inputs, columns: tuple[Column, ...]) -> "DataFrame":
    """A raw pipeline's frame; otherwise with numbers as floats, and all else as text."""
    import pandas as pd

    from prexp.core.matrices import dense

    if inputs.frame is not None:
        return inputs.frame.reset_index(drop=True)
    if inputs.structures is not None:
        return pd.DataFrame({STRUCTURE: [structures.to_json(item) for item in inputs.structures]})
    cells: dict[str, np.ndarray] = {}
    numbers = dense(inputs.numbers, "A DataFrame")
    for column, values in zip(with_role(columns, "number", "date"), numbers.T, strict=True):
        cells[column.name] = np.array([_iso_date(day) for day in values]) if column.role == "date" else values
    for column, codes in zip(with_role(columns, "category"), inputs.categories.T, strict=True):
        unseen = f"not {max(column.levels, key=len, default='known')}"
        cells[column.name] = np.array([*column.levels, unseen, None], object)[codes]
    for column, texts in zip(with_role(columns, "text"), inputs.texts.T, strict=True):
        cells[column.name] = texts
    return pd.DataFrame({column.name: cells[column.name] for column in columns if column.is_input})


def _iso_date(days: float) -> str | None:
    return None if np.isnan(days) else (spelling.EPOCH + timedelta(days=days)).isoformat()
