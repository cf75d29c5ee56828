"""Arrow tables as sheets: Parquet files, DataFrames, and what the CSV reader parses.

Buffers are read directly, since pyarrow's own conversions import pandas, which slows every start.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from prexp.core.errors import UsageError, counted
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Fetch, Sheet, Words, cell_text, distinct_names

if TYPE_CHECKING:
    from pandas import DataFrame, Series


def _array(chunk: pa.Array, dtype: type[np.number], gap: float) -> np.ndarray:
    validity, data = chunk.buffers()
    values = np.frombuffer(data, dtype, chunk.offset + len(chunk))[chunk.offset :]
    if not chunk.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
    return np.where(valid[chunk.offset : chunk.offset + len(chunk)], values, gap)


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    chunks = column.cast(pa.float64(), safe=False).chunks
    return np.concatenate(
        [np.empty(0), *(_array(chunk, np.float64, np.nan) for chunk in chunks if len(chunk))]
    )


def _words(column: pa.ChunkedArray) -> Words:
    if pa.types.is_null(column.type) or not len(column):
        return Words.of([None] * len(column))
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        return Words.of(column.to_pylist())
    if pa.types.is_string(column.type) or pa.types.is_temporal(column.type):
        column = column.cast(pa.large_string())
    encoded = column.combine_chunks().dictionary_encode()
    levels = encoded.dictionary.to_pylist()
    return Words.coded([*levels, None], _array(encoded.indices, np.int32, len(levels)))


def _spelt_numbers(column: pa.ChunkedArray) -> Words:
    """As `_words`, but faster, since the text of numbers needs little tidying."""
    from pyarrow import compute

    encoded = (
        compute.ascii_trim_whitespace(column.cast(pa.large_string())).combine_chunks().dictionary_encode()
    )
    return Words(encoded.dictionary.to_pylist(), _array(encoded.indices, np.int32, 0))


def _is_numeric(column: pa.ChunkedArray) -> bool:
    return (
        pa.types.is_floating(column.type)
        or pa.types.is_integer(column.type)
        or pa.types.is_decimal(column.type)
    )


def _fetch(column: pa.ChunkedArray, verbatim: bool) -> Fetch:
    if _is_numeric(column) and not (verbatim and pa.types.is_integer(column.type)):
        return partial(_numbers, column)
    return cache(partial(_words, column))


def blank_rows(table: pa.Table) -> np.ndarray:
    blank = np.ones(len(table), bool)
    for column in sorted(table.columns, key=lambda column: not _is_numeric(column)):
        if _is_numeric(column):
            blank &= np.isnan(_numbers(column))
        else:
            words = _words(column)
            blank &= words.spread([not level for level in words.levels], bool)
        if not blank.any():
            break
    return blank


def table_sheet(
    table: pa.Table,
    source: str,
    verbatim: set[int] | None = None,
    drops_blank_rows: bool = False,
    as_text: Callable[[list[int]], pa.Table] | None = None,
) -> Sheet:
    """`verbatim`: the columns whose integers are kept as text. `as_text` reads some columns again as text."""
    notes: tuple[str, ...] = ()
    is_filled = None
    if drops_blank_rows and (blank := blank_rows(table)).any():
        kept = pa.py_buffer(np.packbits(~blank, bitorder="little"))
        is_filled = pa.Array.from_buffers(pa.bool_(), len(blank), [None, kept])
        table = table.filter(is_filled)
        notes = (f"{counted(int(blank.sum()), 'blank row')} dropped.",)
    columns = {
        position: _fetch(column, position in (verbatim or ()))
        for position, column in enumerate(table.columns)
    }
    known: dict[int, Words] = {}

    def spelt(positions: Sequence[int]) -> dict[int, Words]:
        numeric = [position for position in set(positions) - set(known) if _is_numeric(table[position])]
        if as_text and numeric:
            texts = as_text(numeric)
            if is_filled is not None:
                texts = texts.filter(is_filled)
            known.update(zip(numeric, map(_spelt_numbers, texts.columns), strict=True))
        else:
            exact = [position for position in numeric if not pa.types.is_floating(table[position].type)]
            known.update({position: _words(table[position]) for position in exact})
        return known

    names = distinct_names(table.column_names)
    categories = [place for place, kind in enumerate(table.schema.types) if pa.types.is_dictionary(kind)]
    return with_categories(Sheet(source, names, len(table), columns, notes=notes, spelt=spelt), categories)


def with_categories(sheet: Sheet, positions: Sequence[int]) -> Sheet:
    """With these columns declared as categories, and their values as levels."""
    levels = {position: sheet.words(position).levels for position in positions}
    declared = dict.fromkeys(positions, "category")
    return replace(sheet, declared=sheet.declared | declared, levels={**sheet.levels, **levels})


def native_stream(request: Request) -> pa.NativeFile:
    """pyarrow's threads can abort the exiting process if they hold a Python object, so they get none."""
    if not request.is_packed:
        return pa.OSFile(str(request.path))
    with request.open() as stream:
        return native_copy(iter(partial(stream.read, 1 << 20), b""))


def native_copy(chunks: Iterable[bytes]) -> pa.NativeFile:
    """The bytes in pyarrow's own memory."""
    sink = pa.BufferOutputStream()
    for chunk in chunks:
        sink.write(chunk)
    return pa.BufferReader(sink.getvalue())


def utf8_stream(request: Request) -> pa.NativeFile:
    if request.encoding == "utf-8":
        return native_stream(request)
    with request.text() as stream:
        return native_copy(text.encode() for text in iter(partial(stream.read, 1 << 20), ""))


def frame_table(frame: "DataFrame") -> pa.Table:
    """Without the index. A column of mixed types becomes text."""
    columns = []
    for _, series in frame.items():
        values = _plain(series)
        try:
            columns.append(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError):
            texts = [
                None if gap else cell_text(value) for value, gap in zip(values, values.isna(), strict=True)
            ]
            columns.append(pa.array(texts, pa.string()))
    return pa.table(columns, names=distinct_names([str(name) for name in frame.columns]))


def _plain(series: "Series") -> "Series":
    """Without the types that only pandas knows. A period is its start, and an interval a category."""
    import pandas as pd

    if isinstance(series.dtype, pd.SparseDtype):
        return series.sparse.to_dense()
    if isinstance(series.dtype, pd.PeriodDtype):
        return series.dt.start_time
    if isinstance(series.dtype, pd.IntervalDtype):
        series = series.astype("category")
    if hasattr(series, "cat") and isinstance(series.cat.categories, pd.IntervalIndex | pd.PeriodIndex):
        return series.cat.rename_categories(str)
    return series


def frame_sheet(frame: "DataFrame", source: str) -> Sheet:
    if not len(frame):
        raise UsageError(f"{source} has no rows.")
    table = frame_table(frame)
    return table_sheet(table, source, verbatim=set(range(table.num_columns)))
