"""Loads an exported model with the model's own copy of prexp, whatever prexp the process has imported.

Every model carries this file and names it as its loader, so it imports nothing of prexp. The copy is imported
under a private name. So, a second time, are the user's packages that import prexp, for their classes may
derive from its classes.
"""

import ast
import io
import json
import sys
import uuid
import zipfile
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any

STATE = "model.skops"
SOURCE = "source"
PACKAGES = "packages.json"
_SCHEMA = "schema.json"
_MODULE = "__module__"


def _load_pyfunc(folder: str) -> "_Served":
    """What MLflow calls."""
    packages = json.loads(Path(folder, PACKAGES).read_bytes())
    return _Served(load(Path(folder, STATE).read_bytes(), Path(folder, SOURCE), packages))


class _Served:
    def __init__(self, predictor: Any) -> None:
        self._predictor = predictor

    def predict(self, frame: object, params: object = None) -> object:
        return self._predictor.predict(frame)


def modules_in(stored: bytes) -> set[str]:
    """The modules of the types and functions in a skops file."""
    found = set()

    def note(node: dict[str, object]) -> dict[str, object]:
        if isinstance(module := node.get(_MODULE), str):
            found.add(module)
        return node

    with zipfile.ZipFile(io.BytesIO(stored)) as archive:
        json.loads(archive.read(_SCHEMA), object_hook=note)
    return found


def load(stored: bytes, source: Path, packages: Sequence[str]) -> object:
    """The object in a skops file. `source` holds its prexp, and `packages` are those that build on it."""
    import skops.io

    private = _PrivateImports(source.resolve(), packages)
    sys.meta_path.insert(0, private)  # for good, since the code imports some of its parts on first use

    def renamed(node: dict[str, object]) -> dict[str, object]:
        if isinstance(module := node.get(_MODULE), str):
            node[_MODULE] = private.name_for(module)
        return node

    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(stored)) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == _SCHEMA:
                content = json.dumps(json.loads(content, object_hook=renamed)).encode()
            new.writestr(name, content)
    # There is nothing left to guard: whoever loads a model runs the code that it carries.
    return skops.io.loads(copy.getvalue(), skops.io.get_untrusted_types(data=copy.getvalue()))


class _PrivateImports:
    """Finds `prexp_1a2b3c4d.learners` where `prexp.learners` is, and the like."""

    def __init__(self, source: Path, packages: Sequence[str]) -> None:
        self._source = source
        self._suffix = f"_{uuid.uuid4().hex[:8]}"
        self._packages = {"prexp", *packages}

    def name_for(self, module: str) -> str:
        package, dot, rest = module.partition(".")
        return package + self._suffix + dot + rest if package in self._packages else module

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not name.partition(".")[0].endswith(self._suffix):
            return None
        real = name.replace(self._suffix, "", 1)
        if path is not None:
            found = PathFinder.find_spec(real.rpartition(".")[2], list(path))
        elif real == "prexp":
            found = PathFinder.find_spec(real, [str(self._source)])
        elif not (found := find_spec(real)):
            raise ModuleNotFoundError(f"The model needs your module '{real}'. Put it on the path.", name=real)
        if found is None:
            return None
        folders = list(found.submodule_search_locations or ()) or None
        if found.origin is None:  # a folder with no __init__.py
            spec = ModuleSpec(name, None)
            spec.submodule_search_locations = folders
            return spec
        loader = _Loader(name, found.origin, self) if found.origin.endswith(".py") else None
        return spec_from_file_location(name, found.origin, loader=loader, submodule_search_locations=folders)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, private: _PrivateImports) -> None:
        super().__init__(name, path)
        self._private = private

    def get_code(self, fullname: str) -> CodeType:
        """From the source each time, since bytecode on disk has the usual names."""
        tree = _Renaming(self._private).visit(ast.parse(self.get_data(self.path), self.path))
        return compile(ast.fix_missing_locations(tree), self.path, "exec", dont_inherit=True)


class _Renaming(ast.NodeTransformer):
    """Makes a module's imports ask for the private names."""

    def __init__(self, private: _PrivateImports) -> None:
        self._name_for = private.name_for

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.ImportFrom:
        if node.module and not node.level:
            node.module = self._name_for(node.module)
        return node

    def visit_Import(self, node: ast.Import) -> ast.Import:
        names = []
        for alias in node.names:
            private = self._name_for(alias.name)
            names.append(ast.alias(private, alias.asname))
            if private != alias.name and not alias.asname:  # `import a.b` binds the name `a`
                package = alias.name.partition(".")[0]
                names.append(ast.alias(self._name_for(package), package))
        node.names = names
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.Constant:
        """A module's name as text, as `import_module` takes it."""
        if isinstance(node.value, str) and node.value.startswith("prexp."):
            node.value = self._name_for(node.value)
        return node
