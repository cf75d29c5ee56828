"""JSON Lines, and JSON arrays of records. Nested objects become columns with dotted names."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
from pyarrow import compute
from pyarrow import json as arrow_json

from prexp.core import limits
from prexp.core.errors import UsageError, listing
from prexp.datasets.columns.values import shortened
from prexp.datasets.readers.arrow import native_copy, table_sheet, utf8_stream
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet, cell_text

Named = tuple[str, pa.ChunkedArray]

_SPACE = re.compile(r"\s*")


def read_json(request: Request) -> Sheet:
    columns = _by_pyarrow(request) or _record_by_record(request)
    if not columns:
        raise UsageError(f"{request.key}: {request.name} has no data rows.")
    if len(columns[0][1]) == 1 and not request.columns:
        raise _no_records(request, "it holds a single object")
    columns = [part for name, column in columns for part in _spread(name, column)]
    table = pa.table([column for _, column in columns], names=[name for name, _ in columns])
    sheet = table_sheet(table, request.name, request.verbatim(table.column_names))
    if not table.columns[-1][0].is_valid:  # perhaps a key that only some records add
        sheet = replace(sheet, targets=())
    lists = [position for position, kind in enumerate(table.schema.types) if pa.types.is_list(kind)]
    if not lists:
        return sheet
    names = listing(f"'{sheet.names[position]}'" for position in lists)
    note = f"Lists are inputs only if they hold numbers and are of one length, unlike those in {names}."
    return replace(sheet, declared=dict.fromkeys(lists, "dropped")).noted(note)


def _no_records(request: Request, why: str) -> UsageError:
    return UsageError(
        f"{request.key}: {request.name} is JSON, but no table: {why}. Save an object for each row, on a line "
        "of its own or in one array, as pandas does with to_json(orient='records')."
    )


def _by_pyarrow(request: Request) -> list[Named] | None:
    """None for what pyarrow does not take: an array, a column of mixed types, or a damaged line."""
    with request.text() as text:
        first_lines = "".join(text.readlines(1 << 16))
    if not first_lines.lstrip().startswith("{"):
        return None
    try:
        first = arrow_json.read_json(native_copy([first_lines.encode()]))
        options = arrow_json.ParseOptions(explicit_schema=pa.schema(_dates_as_text(list(first.schema))))
        with utf8_stream(request) as stream:
            table = arrow_json.read_json(stream, parse_options=options)
        table.validate(full=True)  # since the parser lets bytes through that are not UTF-8
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    places = {name: place for place, (name, _) in enumerate(_flattened(first))}
    columns = sorted(_flattened(table), key=lambda named: places.get(named[0], len(places)))
    floats = (column for _, column in columns if pa.types.is_floating(column.type))
    has_rounded_ids = any((compute.max(column).as_py() or 0) >= 2**63 for column in floats)
    return None if has_rounded_ids else columns


def _dates_as_text(fields: list[pa.Field]) -> list[pa.Field]:
    """The fields that pyarrow would parse as times, and so respell."""
    found = []
    for field in fields:
        if pa.types.is_timestamp(field.type):
            found.append(field.with_type(pa.string()))
        elif pa.types.is_struct(field.type) and (inner := _dates_as_text(list(field.type))):
            found.append(field.with_type(pa.struct(inner)))
    return found


def _flattened(table: pa.Table) -> list[Named]:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return list(zip(table.column_names, table.columns, strict=True))


def _record_by_record(request: Request) -> list[Named]:
    rows = []
    for number, record in enumerate(_records(request), 1):
        if not isinstance(record, dict):
            raise _no_records(request, f"record {number:,} is {shortened(json.dumps(record))}")
        rows.append(dict(_leaves(record)))
    paths = dict.fromkeys(path for row in rows for path in row)
    limits.check_dense(len(rows), len(paths), request.name, "Use fewer rows or keys.")
    parents = {path[:depth] for path in paths for depth in range(1, len(path))}
    columns = {path: _column([row.get(path) for row in rows]) for path in paths}
    # A null in the place of an object is a gap in each of that object's columns.
    return [
        (".".join(path), column)
        for path, column in columns.items()
        if path not in parents or column.null_count < len(rows)
    ]


def _records(request: Request) -> Iterator[object]:
    with request.text() as stream:
        text = stream.read().strip("\x1a")
    decoder = json.JSONDecoder()
    place = 0
    while (space := _SPACE.match(text, place)) and space.end() < len(text):
        try:
            value, place = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise UsageError(
                f"{request.name}, line {error.lineno:,}, character {error.colno:,} is not JSON "
                f"({error.msg}). Correct or remove the line."
            ) from error
        is_all = not space.start() and not text[place:].strip()
        yield from value if isinstance(value, list) and is_all else [value]


def _leaves(
    record: dict[str, object], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), value


def _column(values: list[object]) -> pa.ChunkedArray:
    """Values of mixed types become text."""
    if not {bool, float} <= set(map(type, values)):  # of which pyarrow would make numbers
        try:
            return pa.chunked_array([pa.array(values)])
        except (pa.ArrowException, OverflowError):
            pass
    return pa.chunked_array([[cell_text(value) for value in values]])


def _spread(name: str, column: pa.ChunkedArray) -> list[Named]:
    """Lists of numbers that are all of one length become a column for each place."""
    if not pa.types.is_list(column.type) or column.type.value_type not in (pa.int64(), pa.float64()):
        return [(name, column)]
    lengths = compute.unique(compute.list_value_length(column)).drop_null().to_pylist()
    if len(lengths) != 1:
        return [(name, column)]
    return [(f"{name}.{place}", compute.list_element(column, place)) for place in range(lengths[0])]
