"""Tables as DataFrames, in which a label is still the text that the user wrote."""

from collections.abc import Sequence

import pandas as pd

from prexp.reports.displays import Table
from prexp.reports.tables import csv_cells

# The first column of any other stored table holds labels or names.
_NUMBERED_BY = "split"


def frame_of(table: Table) -> pd.DataFrame:
    """The table's cells as they are."""
    return pd.DataFrame(table.rows, columns=table.header)


def stored_frame(content: bytes) -> pd.DataFrame:
    """One of a job's CSV files. A first column of labels becomes the index."""
    header, *rows = csv_cells(content)
    if any(len(row) != len(header) for row in rows):
        raise ValueError("The rows differ in length.")
    columns = [[row[place] for row in rows] for place in range(len(header))]
    # By place, since a class may have the name of the first column.
    frame = pd.DataFrame({place: _typed(cells) for place, cells in enumerate(columns)})
    frame.columns = header
    if header[0] == _NUMBERED_BY:
        return frame
    return frame.iloc[:, 1:].set_axis(pd.Index(columns[0], name=header[0]))


def _typed(cells: Sequence[str]) -> list[object]:
    """Numbers only if all are written as Python writes numbers, which 007 and NA are not."""
    try:
        return [_number(cell) for cell in cells]
    except ValueError:
        return [cell or None for cell in cells]


def _number(cell: str) -> float:
    if not cell:
        return float("nan")
    number = int(cell) if cell.removeprefix("-").isdecimal() else float(cell)
    if str(number) != cell or cell == "nan":
        raise ValueError(cell)
    return number
