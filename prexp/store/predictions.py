"""A job's predictions on disk."""

from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from prexp.store.outputs import PREDICTIONS


def prediction_files(table: pa.Table) -> dict[str, bytes]:
    file = pa.BufferOutputStream()
    parquet.write_table(table, file, use_dictionary=["split", "truth", "decision"], write_statistics=False)
    return {PREDICTIONS: file.getvalue().to_pybytes()}


def read_predictions(folder: Path) -> pa.Table:
    with parquet.ParquetFile(folder / PREDICTIONS) as file:
        return file.read()
