"""The versions and the git state under which a job runs."""

import platform
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import prexp
from prexp.store.edits import is_as_imported
from prexp.store.imports import file_of, imports_of

_LIBRARIES = (
    *("numpy", "scipy", "scikit-learn", "pyarrow", "optuna"),
    *("rapidfuzz", "dtaidistance", "hmmlearn", "apted", "networkx", "scikit-image"),
)
# Recorded, but they decide no result.
TOOLS = ("mlflow", "hydra-core")
UNKNOWN = "unknown"


def _digest_of(sources: Iterable[bytes]) -> str:
    return sha256(b"".join(sources).replace(b"\r\n", b"\n")).hexdigest()[:8]


@cache
def versions() -> dict[str, str]:
    """prexp's own ends in a digest of its source, since main changes between numbered releases."""
    files = sorted(Path(prexp.__file__).parent.rglob("*.py"), key=Path.as_posix)
    source = _digest_of(file.read_bytes() for file in files)
    found = {"prexp": f"{prexp.__version__}+{source}", "python": platform.python_version()}
    for name in (*_LIBRARIES, *TOOLS):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def code_versions(targets: Iterable[str]) -> dict[str, str]:
    """What the `_target_`s, already imported, bring in besides prexp and scikit-learn.

    That is a digest for each of the user's own modules, however it is reached, and each library's version.
    """
    found = {}
    modules = set()
    for target in targets:
        if target.partition(".")[0] in ("prexp", "sklearn"):
            continue
        module = target
        while module and module not in sys.modules:
            module = module.rpartition(".")[0]
        if file_of(module or target):
            modules.add(module or target)
        elif module.partition(".")[0] not in sys.stdlib_module_names:
            # What a notebook defines has no file, and may have changed at any time.
            found[module or target] = UNKNOWN
    imports = imports_of(modules)
    for name, file in imports.own.items():
        found[name] = UNKNOWN if name in imports.unreadable else _own_version(name, file)
    return dict(sorted((imports.libraries | found).items()))


def _own_version(name: str, file: Path) -> str:
    try:
        source = file.read_bytes()
    except OSError:
        return UNKNOWN
    module = sys.modules.get(name)
    if module and file.suffix == ".py" and not is_as_imported(module, file, source):
        return UNKNOWN
    return _digest_of([source])


def git_state() -> str | None:
    """The commit of the working directory, with `-dirty` if tracked files have changed."""
    command = ["git", "--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=10).stdout.strip() or None
    except (OSError, subprocess.TimeoutExpired):
        return None
