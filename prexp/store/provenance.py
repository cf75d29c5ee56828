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

_LIBRARIES = (
    *("numpy", "scipy", "scikit-learn", "pyarrow"),
    *("rapidfuzz", "dtaidistance", "hmmlearn", "apted", "networkx", "scikit-image"),
)
# Recorded, but they decide no result.
TOOLS = ("mlflow", "hydra-core")
UNKNOWN = "unknown"


def _digest_of(paths: Iterable[Path]) -> str:
    return sha256(b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in paths)).hexdigest()[:8]


@cache
def versions() -> dict[str, str]:
    """prexp's own ends in a digest of its source, since main changes between numbered releases."""
    source = sorted(Path(prexp.__file__).parent.rglob("*.py"), key=Path.as_posix)
    found = {"prexp": f"{prexp.__version__}+{_digest_of(source)}", "python": platform.python_version()}
    for name in (*_LIBRARIES, *TOOLS):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def code_versions(targets: Iterable[str]) -> dict[str, str]:
    """For each `_target_` from elsewhere, already imported: its version and its module's digest."""
    found = {}
    for target in targets:
        package, module = target.partition(".")[0], target
        if package in ("prexp", "sklearn"):
            continue
        while module and module not in sys.modules:
            module = module.rpartition(".")[0]
        file = getattr(sys.modules.get(module), "__file__", None)
        release = getattr(sys.modules.get(package), "__version__", "")
        # What a notebook defines has no file, and may have changed at any time.
        content = _digest_of([Path(file)]) if file and Path(file).is_file() else UNKNOWN
        found[module or target] = f"{release}+{content}".lstrip("+")
    return found


def git_state() -> str | None:
    """The commit of the working directory, with `-dirty` if tracked files have changed."""
    command = ["git", "--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=10).stdout.strip() or None
    except (OSError, subprocess.TimeoutExpired):
        return None
