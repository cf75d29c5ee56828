"""A file to read: its bytes, its text, and what the config already says of its columns."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import IO

from prexp.core import limits, schema
from prexp.core.dataset import Column
from prexp.core.errors import UsageError, listing, suggestion
from prexp.core.text import encoding_of, telling_words
from prexp.datasets import naming
from prexp.datasets.readers.folders import is_hidden

HEAD_BYTES = 1 << 20
_WORDS_SHOWN = 5
MEASURED = ("number", "channel")
_PACKERS: dict[bytes, ModuleType] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ": lzma}


@dataclass(frozen=True)
class Request:
    config: schema.FileData
    given: str
    key: str = "dataset.path"
    # For a test file or new data: how the training data was read.
    columns: Sequence[Column] = ()
    image_shape: tuple[int, ...] | None = None
    training_path: str | None = None
    is_to_predict: bool = False  # so every row is kept, and no key can be set for it

    @cached_property
    def path(self) -> Path:
        path = Path(self.given).expanduser()
        if "://" in self.given:
            raise UsageError(f"{self.key} must be a file on this machine. Download it first.")
        if not self.given or not path.exists():
            beside = sorted(entry.name for entry in path.parent.iterdir()) if path.parent.is_dir() else []
            hint = suggestion(path.name, beside) if beside else "Check the path."
            raise UsageError(
                f"{self.key}: there is no file '{self.given}' (in {path.parent.resolve()}). {hint}"
            )
        return path

    @property
    def name(self) -> str:
        return self.path.resolve().name if self.path.is_dir() else self.path.name

    @cached_property
    def suffix(self) -> str:
        """Of the file, or of what is packed in it."""
        inner = self.name
        if self._member:
            inner = self._member.filename
        elif self._packer:
            inner = self.path.stem
        return Path(inner).suffix.lower()

    @cached_property
    def _packer(self) -> ModuleType | None:
        with self.path.open("rb") as stream:
            start = stream.read(8)
        by_sign = next((packer for sign, packer in _PACKERS.items() if start.startswith(sign)), None)
        return by_sign or (bz2 if self.path.suffix.lower() == ".bz2" else None)

    @cached_property
    def _member(self) -> zipfile.ZipInfo | None:
        """The one file in a .zip. Workbooks and .npz files are zips too, so their size is checked here."""
        if not zipfile.is_zipfile(self.path):
            return None
        with zipfile.ZipFile(self.path) as archive:
            entries = archive.infolist()
        self._check_unpacked(sum(entry.file_size for entry in entries))
        if self.path.suffix.lower() != ".zip":
            return None
        files = [entry for entry in entries if not entry.is_dir() and not is_hidden(Path(entry.filename))]
        if len(files) != 1:
            raise UsageError(
                f"{self.key}: {self.name} holds {len(files)} files. "
                "Unpack it, and name the file or folder to read."
            )
        return files[0]

    @cached_property
    def size(self) -> int:
        """Unpacked. It is counted before anything is kept, so that too large a file costs no memory."""
        if self._member:
            return self._member.file_size
        if not self._packer:
            return self.path.stat().st_size
        size = 0
        with self._packer.open(self.path) as stream:
            while chunk := stream.read(HEAD_BYTES):
                size += len(chunk)
                self._check_unpacked(size)
        return size

    def _check_unpacked(self, size: int) -> None:
        if size > limits.UNPACKED_BYTES:
            raise UsageError(
                f"{self.key}: {self.name} unpacks to more than the limit of "
                f"{limits.UNPACKED_BYTES / 2**30:g} GiB. Use a part of it."
            )

    @property
    def is_packed(self) -> bool:
        return bool(self._member or self._packer)

    def open(self) -> IO[bytes]:
        if not self.size:
            raise UsageError(f"{self.key}: {self.name} is empty.")
        if self._member:
            with zipfile.ZipFile(self.path) as archive:
                return archive.open(self._member)
        return self._packer.open(self.path) if self._packer else self.path.open("rb")

    @cached_property
    def head(self) -> bytes:
        """The first megabyte or so. Unless it is UTF-16, it ends with a whole line."""
        with self.open() as stream:
            head = stream.read(HEAD_BYTES)
            return head if b"\0" in head else head + stream.readline(64 * HEAD_BYTES)

    @cached_property
    def encoding(self) -> str:
        if self.config.encoding:
            try:
                return codecs.lookup(self.config.encoding).name
            except LookupError:
                raise UsageError(
                    f"dataset.encoding: '{self.config.encoding}' is unknown. Try utf-8 or gbk."
                ) from None
        found = encoding_of(self.head)
        if found is None:
            raise self.not_text_error()
        if found.startswith("utf") or not (self.training_path and Path(self.training_path).is_file()):
            return found
        # A few new rows tell less than the training file, and their categories must come out the same.
        trained = encoding_of(Request(self.config, self.training_path).head)
        return found if trained is None or trained.startswith("utf") else trained

    def encoding_notes(self) -> list[str]:
        if self.encoding == "utf-8":
            return []
        if self.config.encoding or self.encoding.startswith("utf"):
            return [f"Read as {self.encoding} (dataset.encoding)."]
        words = [word.decode(self.encoding, "replace") for word in telling_words(self.head)[:_WORDS_SHOWN]]
        return [self.guess_note(self.encoding, words)]

    def guess_note(self, encoding: str, words: Sequence[str]) -> str:
        """Only a person can tell whether a guess is right, so the words are shown."""
        shown = listing(f"'{word[:20]}'" for word in words[:_WORDS_SHOWN]) or "its text"
        cure = "save the file as UTF-8" if self.is_to_predict else "set dataset.encoding"
        return f"Read as {encoding}, which is a guess. If {shown} should read otherwise, {cure}."

    def not_text_error(self) -> UsageError:
        before, zero, _ = self.head.partition(b"\0")
        line = before.count(b"\n") + 1
        where = f" (line {line:,} has a zero byte)" if zero else ""
        return UsageError(
            f"{self.key}: {self.name} is not text{where}, nor in another format that prexp reads. "
            "Save it as CSV, Parquet or .npz, or name its format in dataset.format."
        )

    def encoding_error(self, error: UnicodeError | None = None) -> UsageError:
        """For bytes that the encoding in use cannot read."""
        other = encoding_of(error.object if isinstance(error, UnicodeDecodeError) else self.head)
        if error is None and other in (None, self.encoding):
            return self.not_text_error()
        cure = "Save it as UTF-8."
        if other not in (None, self.encoding) and not self.is_to_predict:
            cure = f"Set dataset.encoding={other}, which is a guess, or save it as UTF-8."
        return UsageError(f"{self.key}: {self.name} is not all text in {self.encoding}. {cure}")

    def text(self) -> IO[str]:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        return io.TextIOWrapper(self.open(), encoding)

    def verbatim(self, names: Sequence[str], named: bool = True) -> set[int]:
        """The columns to keep as text, since 007 is not 7 there."""
        if self.columns:
            known = {naming.folded(column.name): column for column in self.columns}
            found = [known.get(naming.folded(name)) for name in names if named]
            columns = found if any(found) else naming.in_order(self.columns, len(names))
            return {place for place, column in enumerate(columns) if column and column.role not in MEASURED}
        return naming.verbatim(self.config, names)
