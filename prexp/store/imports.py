"""The user's own modules and the libraries that some modules import, found by reading and not by running."""

import ast
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.metadata import PathDistribution
from importlib.util import find_spec, resolve_name
from pathlib import Path

_IMPORTING_CALLS = ("import_module", "__import__")
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


@dataclass
class Imports:
    """All that is reached through the user's own modules. An editable package counts as the user's own."""

    own: dict[str, Path] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)  # each distribution's version
    unreadable: set[str] = field(default_factory=set)  # own modules with no source, or with computed imports
    reaches_prexp: bool = False


def imports_of(modules: Iterable[str]) -> Imports:
    """Follows every import, those inside functions too, and stops at libraries."""
    found = Imports()
    waiting = list(modules)
    seen = set()
    while waiting:
        name = waiting.pop()
        if not name or name in seen:
            continue
        seen.add(name)
        if name.partition(".")[0] == "prexp":
            found.reaches_prexp = True
            continue
        waiting.append(name.rpartition(".")[0])  # a package's __init__ runs too
        file = file_of(name)
        if file is None or _is_standard(file):
            continue
        if library := _library_of(name, file):
            found.libraries[library[0]] = library[1]
            continue
        found.own[name] = file
        imported = imported_by(name, file)
        if None in imported:
            found.unreadable.add(name)
        waiting += [one for one in imported if one]
    return found


def file_of(name: str) -> Path | None:
    """Where a module is or would be loaded from. Nothing is imported to find that out."""
    origin = _located(name)[0]
    return Path(origin) if origin else None


def _located(name: str) -> tuple[str | None, list[str]]:
    """The module's file, and the folders of its submodules."""
    if module := sys.modules.get(name):
        attributes = getattr(module, "__dict__", {})
        return attributes.get("__file__"), list(attributes.get("__path__", ()))
    parent, _, last = name.rpartition(".")
    spec = None
    with suppress(ImportError, ValueError):
        spec = PathFinder.find_spec(last, _located(parent)[1]) if parent else find_spec(name)
    if spec is None:
        return None, []
    return spec.origin if spec.has_location else None, list(spec.submodule_search_locations or ())


def _is_standard(file: Path) -> bool:
    return file.is_relative_to(_STANDARD_LIBRARY) and _LIBRARY_FOLDERS.isdisjoint(file.parts)


@cache
def _library_of(name: str, file: Path) -> tuple[str, str] | None:
    """The installed distribution that has the file, and its version."""
    depth = name.count(".") + int(file.stem == "__init__")
    root = file.parents[min(depth, len(file.parents) - 1)]
    package = name.partition(".")[0]
    # Most distributions are named after their package, which saves reading the others' lists.
    lists = sorted(root.glob("*.dist-info/RECORD"), key=lambda path: package not in path.parent.name.lower())
    line = f"\n{file.relative_to(root).as_posix()},".encode()
    for installed in lists:
        if line in b"\n" + installed.read_bytes():
            metadata = PathDistribution(installed.parent).metadata
            return metadata["Name"].lower(), metadata["Version"]
    if not _LIBRARY_FOLDERS.isdisjoint(file.parts):  # a system's packages come with no list of files
        return package, str(getattr(sys.modules.get(package), "__version__", "0"))
    return None


def imported_by(name: str, file: Path) -> frozenset[str | None]:
    """The names that may be modules which this one imports. None stands for any that cannot be read."""
    if file.suffix != ".py":
        return frozenset()
    package = name if file.stem == "__init__" else name.rpartition(".")[0]
    try:
        return _imported_in(file.read_bytes(), package)
    except (OSError, SyntaxError, ValueError):
        return frozenset([None])


@lru_cache(1024)
def _imported_in(source: bytes, package: str) -> frozenset[str | None]:
    return frozenset(name for node in ast.walk(ast.parse(source)) for name in _named_by(node, package))


def _named_by(node: ast.AST, package: str) -> Iterator[str | None]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        with suppress(ImportError):  # a relative import outside any package
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(_IMPORTING_CALLS):
        match node.args:
            case [ast.Constant(str(name)), *_] if not name.startswith("."):
                yield name
            case _:
                yield None
