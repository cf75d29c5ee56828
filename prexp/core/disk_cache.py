"""Arrays that were costly to compute, kept on disk from one run to the next."""

import os
import time
import uuid
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

Arrays = Mapping[str, np.ndarray]
_ENTRY, _DRAFT = ".entry", ".draft"
_NAME = "[0-9a-f]" * 32
_BLOCK_BYTES = 4096  # the least that a file takes
_ABANDONED_SECONDS = 3600


class DiskCache:
    """A file for each key, which is a `digest` of all that decides its arrays.

    An entry appears whole or not at all, and has checksums, so any number of processes may share the folder
    and be killed. It holds no pickles. Without a folder, nothing is kept.
    """

    def __init__(self, folder: Path | None = None, limit: int = 0) -> None:
        self.folder, self.limit = folder, limit
        self._written = 0  # bytes, since this process last trimmed

    def create(self) -> None:
        """Makes the folder. Until then, nothing is written."""
        if self.folder:
            with suppress(OSError):
                self.folder.mkdir(exist_ok=True)

    def read(self, key: str) -> Arrays | None:
        """None if there is no entry, or a damaged one."""
        if not self.folder:
            return None
        path = self.folder / f"{key}{_ENTRY}"
        try:
            with zipfile.ZipFile(path) as archive:
                if archive.comment != _seal(key, archive):
                    return None
                arrays = {name: _checked_array(archive, name) for name in archive.namelist()}
        except Exception:  # damage shows as many kinds of error
            return None
        with suppress(OSError):
            os.utime(path)
        return arrays

    def write(self, key: str, arrays: Arrays) -> None:
        """Does nothing where the disk is full or the folder is out of reach, as on another machine."""
        size = _BLOCK_BYTES + sum(array.nbytes for array in arrays.values())
        if not self.folder or size > self.limit:
            return
        draft = self.folder / f"{uuid.uuid4().hex}{_DRAFT}"
        try:
            with zipfile.ZipFile(draft, "w") as archive:
                for name, array in arrays.items():
                    with archive.open(name, "w", force_zip64=True) as member:
                        np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
                archive.comment = _seal(key, archive)
            draft.replace(self.folder / f"{key}{_ENTRY}")
        except OSError:
            with suppress(OSError):
                draft.unlink()
        self._written += size
        if self._written > self.limit // 10:
            self.trim()

    def trim(self) -> None:
        """Removes the entries that were used longest ago, down to the limit, and what killed writers left."""
        if not self.folder:
            return
        self._written, entries = 0, []
        for path in self.folder.glob(f"{_NAME}.*"):
            with suppress(OSError):  # another process may have been quicker
                status = path.stat()
                if path.suffix == _ENTRY:
                    entries.append((status.st_mtime_ns, max(status.st_size, _BLOCK_BYTES), path))
                elif path.suffix == _DRAFT and status.st_mtime < time.time() - _ABANDONED_SECONDS:
                    path.unlink()
        kept = 0
        for _, size, path in sorted(entries, reverse=True):
            kept += size
            if kept > self.limit:
                with suppress(OSError):
                    path.unlink()


def _seal(key: str, archive: zipfile.ZipFile) -> bytes:
    """A zip file's checksums cover each member, but not the list of them."""
    return " ".join([key, *archive.namelist()]).encode()


def _checked_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read():  # the checksum is compared at the member's end
            raise zipfile.BadZipFile(name)
    return array
