"""The one cache through which pure functions share their results."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

from prexp.core.disk_cache import DiskCache

T = TypeVar("T")

DEFAULT_BYTES = 256 << 20
_ENTRY_OVERHEAD = 4096


class Memo:
    """Keeps the most recently used results, up to a number of bytes. Keys must describe content."""

    def __init__(self, capacity: int = DEFAULT_BYTES, disk: DiskCache | None = None) -> None:
        self.capacity = capacity
        self.disk = disk or DiskCache()  # for what should outlast the run
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(capacity, lambda entry: entry[1])

    def __reduce__(self) -> tuple[type["Memo"], tuple[int, DiskCache]]:
        """It travels to a worker empty."""
        return Memo, (self.capacity, self.disk)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._entries:
            return self._entries[key][0]
        value = compute()
        size = _ENTRY_OVERHEAD + _size(value, set())
        if size <= self.capacity:
            self._entries[key] = (value, size)
        return value


def _size(value: Any, seen: set[int]) -> int:
    if id(value) in seen or callable(value):
        return 0
    seen.add(id(value))
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, bytes | str):
        return len(value)
    if isinstance(value, dict):
        value = value.values()
    elif not isinstance(value, list | tuple):
        value = getattr(value, "__dict__", {}).values()
    return sum(64 + _size(item, seen) for item in value)
