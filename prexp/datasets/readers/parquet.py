"""Parquet files, with what pandas stores of its types and its index."""

from dataclasses import replace

import pyarrow as pa
from pyarrow import parquet

from prexp.core import limits
from prexp.datasets.readers.arrow import frame_table, native_stream, table_sheet, with_categories
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet


def read_parquet(request: Request) -> Sheet:
    with native_stream(request) as stream:
        file = parquet.ParquetFile(stream)
        limits.check_dense(file.metadata.num_rows, file.metadata.num_columns, request.name, "Use fewer rows.")
        stored = file.schema_arrow.pandas_metadata or {}
        index = [name for name in stored.get("index_columns", []) if name in file.schema_arrow.names]
        if any(map(_needs_pandas, file.schema_arrow)):
            import pandas as pd

            frame = pd.read_parquet(stream)
            table = frame_table(frame.reset_index(names=index) if index else frame)
        else:
            table = file.read()
    if index:  # pandas stores it last, where it would be taken for the target
        table = table.select([*index, *(name for name in table.column_names if name not in index)])
    sheet = table_sheet(table, request.name, request.verbatim(table.column_names))
    categorical = {
        column["name"] for column in stored.get("columns", []) if column["pandas_type"] == "categorical"
    }
    sheet = with_categories(sheet, [place for place, name in enumerate(sheet.names) if name in categorical])
    return replace(sheet, declared=sheet.declared | dict.fromkeys(range(len(index)), "identifier"))


def _needs_pandas(field: pa.Field) -> bool:
    """Periods and intervals are bare numbers to pyarrow, until pandas has told it of them."""
    in_metadata = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return getattr(field.type, "extension_name", in_metadata).startswith("pandas.")
