"""Tells whether a module's file has been edited since this process imported it, as happens in a notebook."""

import ast
import inspect
import marshal
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from types import CodeType, ModuleType

_BYTECODE_HEADER = 16
# For each module: what marks one import of it, and the source of that import, or None if that is lost.
_imported: dict[str, tuple[object, bytes | None]] = {}


def is_as_imported(module: ModuleType, file: Path, source: bytes) -> bool:
    """Python does not keep the source that it imports, so at first sight this goes by the evidence."""
    this_import = module.__spec__ or module  # a reload makes a new spec
    known = _imported.get(module.__name__)
    if known is None or known[0] is not this_import:
        agrees = _is_older_than_process(file) or _agrees_with(module, file, source)
        known = _imported[module.__name__] = (this_import, source if agrees else None)
    return known[1] == source


def _is_older_than_process(file: Path) -> bool:
    import psutil

    return file.stat().st_mtime < psutil.Process().create_time()


def _agrees_with(module: ModuleType, file: Path, source: bytes) -> bool:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return False
    code = compile(tree, file, "exec", dont_inherit=True)
    with suppress(OSError, EOFError, ValueError):
        cached = Path(getattr(module, "__cached__", None) or "").read_bytes()
        if cached.startswith(MAGIC_NUMBER) and marshal.loads(cached[_BYTECODE_HEADER:]) != code:
            return False
    # There may be no bytecode on disk, or another process may have renewed it.
    return _defines(tree.body, vars(module), set(_all_code(code)), str(file))


def _all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _all_code(constant)


def _defines(body: list[ast.stmt], live: Mapping[str, object], compiled: set[CodeType], file: str) -> bool:
    """Whether the live functions, classes and constants are those of the statements."""
    for value in live.values():
        code = getattr(inspect.unwrap(value), "__code__", None) if inspect.isfunction(value) else None
        if code and code.co_filename == file and code not in compiled:
            return False
    for statement in body:
        match statement:
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name) if (
                name[:2] != "__" and name not in live
            ):
                return False
            case ast.ClassDef(name=name) if inspect.isclass(live.get(name)):
                if not _defines(statement.body, vars(live[name]), compiled, file):
                    return False
            case ast.FunctionDef(name=name) if inspect.isfunction(function := live.get(name)):
                pairs = zip(statement.args.defaults, function.__defaults__ or (), strict=False)
                if any(_contradicts(written, value) for written, value in pairs):
                    return False
            case ast.Assign([ast.Name(name)], written) | ast.AnnAssign(ast.Name(name), _, written):
                if _contradicts(written, live.get(name)):
                    return False
    return True


def _contradicts(written: ast.expr | None, value: object) -> bool:
    if written is None or not isinstance(value, int | float | str):
        return False
    try:
        return ast.literal_eval(written) != value
    except (ValueError, TypeError):
        return False
