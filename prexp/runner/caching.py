"""Opens a study's cache, and says under which code a recipe's scores may be kept in it."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from prexp.config.named_code import objects_in, targets_in
from prexp.core import schema
from prexp.core.digests import digest
from prexp.core.disk_cache import DiskCache
from prexp.core.errors import UsageError
from prexp.core.networks import versions_of
from prexp.store import provenance
from prexp.store.outputs import Outputs

FOLDER = "cache"
_SHARE_OF_FREE_SPACE = 0.25  # so that the cache never takes the room of results


def cache_of(configs: Sequence[schema.JobConfig], outputs: Outputs) -> DiskCache:
    """Nothing is written to it until its folder is made."""
    if len({(config.cache, config.cache_limit) for config in configs}) > 1:
        raise UsageError("cache and cache_limit hold for a whole sweep. Give each of them one value.")
    if not configs[0].cache:
        return DiskCache()
    room = shutil.disk_usage(outputs.root if outputs.root.is_dir() else Path.cwd()).free
    return DiskCache(
        outputs.root / FOLDER, int(min(configs[0].cache_limit * 2**30, room * _SHARE_OF_FREE_SPACE))
    )


def code_of(configs: list[object], variables: Mapping[str, str], networks: Sequence[str]) -> str | None:
    """The digest of what the configs do not hold: libraries, the user's modules, and the files they name.

    None where that cannot be known. `variables` are those that Hydra sets for the job, and `networks`
    the libraries that prexp's own parts import for it.
    """
    versions = provenance.versions() | provenance.code_versions(targets_in(configs)) | versions_of(networks)
    if provenance.UNKNOWN in versions.values() or next(objects_in(configs), None) is not None:
        return None
    files = [_file_digest(path) for text in _texts_in(configs) if (path := _existing(text))]
    libraries = {name: release for name, release in versions.items() if name not in provenance.TOOLS}
    return None if None in files else digest(libraries, files, dict(variables))


def _texts_in(config: object) -> Iterator[str]:
    if isinstance(config, str):
        yield config
    elif isinstance(config, dict | list):
        for item in config.values() if isinstance(config, dict) else config:
            yield from _texts_in(item)


def _existing(text: str) -> Path | None:
    with suppress(OSError, RuntimeError):  # a text may be too long for a path, or name nobody's home
        if text and (path := Path(text).expanduser()).exists():
            return path
    return None


def _file_digest(path: Path) -> str | None:
    """None for a folder, and for what cannot be read."""
    if path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return None
