"""Large files that several folders share. Each folder has a hard link, so any of them may be deleted."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_CHUNK = 1 << 20


def link_or_copy(source: Path, target: Path) -> None:
    """A copy is made only where no link can be, as from one disk to another."""
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def file_holding(content: bytes, paths: Iterable[Path]) -> Path | None:
    """The first of the files that has just these bytes."""
    starts = range(0, len(content), _CHUNK)
    for path in paths:
        with suppress(OSError), path.open("rb") as file:
            if path.stat().st_size != len(content):
                continue
            if all(file.read(_CHUNK) == content[start : start + _CHUNK] for start in starts):
                return path
    return None
