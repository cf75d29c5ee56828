"""Data kept as a file for each example, in a folder for each class."""

from collections.abc import Callable
from pathlib import Path

from prexp.core.errors import listing


def is_hidden(path: Path) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in path.parts)


def files_by_class(
    folder: Path, wanted: Callable[[str], bool]
) -> tuple[list[Path], dict[str, list[str]], tuple[str, ...]]:
    """The files with a wanted suffix, their names and classes as columns, and a note on the other files."""
    if not folder.is_dir():
        return [folder], {"file": [folder.name]}, ()
    found = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    files = [path for path in found if not is_hidden(path) and wanted(path.suffix)]
    others = [path.as_posix() for path in found if not is_hidden(path) and not wanted(path.suffix)]
    columns = {"file": [path.as_posix() for path in files]}
    if any(len(path.parts) > 1 for path in files):
        columns["class"] = [path.parts[0] if len(path.parts) > 1 else "" for path in files]
    notes = (f"Files of other kinds passed over ({len(others):,}): {listing(others, 3)}.",) if others else ()
    return [folder / path for path in files], columns, notes
