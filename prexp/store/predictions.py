"""A job's predictions on disk: one file, and a second for the scores where those are many."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from prexp.core.digests import digest
from prexp.core.identifying import SCORE_PREFIXES
from prexp.store.damage import DamageError
from prexp.store.outputs import PREDICTIONS, SCORES, Content, StoredJob

MOST_SCORE_BYTES = 4 << 20
# In the metadata of PREDICTIONS, where there is a SCORES: that file's digest, and the order of all columns.
_SCORES_DIGEST = b"prexp.scores_sha256"
_COLUMNS = b"prexp.columns"
# Jobs that share their scores are finished one after another, so the last file is all that is worth keeping.
_last_encoded: dict[str, tuple[bytes, str]] = {}


def prediction_files(table: pa.Table) -> dict[str, bytes]:
    """The files that hold the table, by name."""
    names = [name for name in table.column_names if name.startswith(SCORE_PREFIXES)]
    scores = table.select(names)
    if scores.nbytes <= MOST_SCORE_BYTES:
        return {PREDICTIONS: _encoded(table)}
    content, checksum = _encoded_once(scores)
    metadata = {_SCORES_DIGEST: checksum, _COLUMNS: json.dumps(table.column_names)}
    rest = table.drop_columns(names).replace_schema_metadata(metadata)
    return {PREDICTIONS: _encoded(rest), SCORES: content}


def _encoded(table: pa.Table) -> bytes:
    file = pa.BufferOutputStream()
    # Identifiers are in the file of every job of a sweep, so they are packed more tightly.
    texts = [field.name for field in table.schema if pa.types.is_string(field.type)]
    parquet.write_table(
        table,
        file,
        use_dictionary=["split", "truth", "decision"],
        column_encoding={"row": "DELTA_BINARY_PACKED"},
        compression={name: "zstd" if name in texts else "snappy" for name in table.column_names},
        write_statistics=False,
        write_page_checksum=True,
    )
    return file.getvalue().to_pybytes()


def _encoded_once(scores: pa.Table) -> tuple[bytes, str]:
    key = digest(scores.column_names, [column.to_numpy() for column in scores.columns])
    found = _last_encoded.get(key)
    if found is None:
        _last_encoded.clear()
        content = _encoded(scores)
        found = _last_encoded[key] = (content, hashlib.sha256(content).hexdigest())
    return found


def read_predictions(folder: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """A job's whole table, or those of `columns` that it has. A missing or damaged file is a UsageError."""
    with _opened(folder / PREDICTIONS) as file:
        names = _all_columns(file)
        if columns is not None:
            names = [name for name in columns if name in names]
        own = set(file.schema_arrow.names)
        table = file.read([name for name in names if name in own])
    if not (elsewhere := [name for name in names if name not in own]):
        return table
    with _opened(folder / SCORES) as file:
        return _joined([table, file.read(elsewhere)], names)


def decoded(files: Mapping[str, Content]) -> pa.Table:
    """The table from which `prediction_files` made these."""
    parts = [parquet.ParquetFile(_source(files[name])) for name in (PREDICTIONS, SCORES) if name in files]
    return _joined([part.read() for part in parts], _all_columns(parts[0]))


def _source(content: Content) -> pa.BufferReader | Path:
    return pa.BufferReader(content) if isinstance(content, bytes) else Path(content)


def damaged_predictions(jobs: Iterable[StoredJob]) -> list[Path]:
    """The finished jobs' files of predictions that are missing or damaged. It takes little memory."""
    found = [_damaged_file(job.folder) for job in jobs if job.record.status == "FINISHED"]
    return [path for path in found if path]


def _damaged_file(folder: Path) -> Path | None:
    try:
        with _opened(folder / PREDICTIONS) as file:
            expected = (file.schema_arrow.metadata or {}).get(_SCORES_DIGEST)
            for _ in file.iter_batches(use_threads=False):
                pass
    except DamageError:
        return folder / PREDICTIONS
    scores = folder / SCORES
    if expected and not (scores.is_file() and _checksum(scores) == expected.decode()):
        return scores
    return None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _opened(path: Path) -> Iterator[parquet.ParquetFile]:
    try:
        with parquet.ParquetFile(path, page_checksum_verification=True) as file:
            yield file
    except MemoryError:
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        raise DamageError.of([path]) from error


def _all_columns(file: parquet.ParquetFile) -> list[str]:
    listed = (file.schema_arrow.metadata or {}).get(_COLUMNS)
    return json.loads(listed) if listed else file.schema_arrow.names


def _joined(parts: Sequence[pa.Table], names: Sequence[str]) -> pa.Table:
    columns = {name: part[name] for part in parts for name in part.column_names}
    return pa.table({name: columns[name] for name in names})
