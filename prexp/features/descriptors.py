"""Costly features that fit nothing: each text or image is described once, for all splits, jobs and runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias

import numpy as np

from prexp.core.dataset import Inputs
from prexp.core.digests import digest
from prexp.core.disk_cache import DiskCache

Item: TypeAlias = str | np.ndarray  # a text, or an image's pixels
Vectors = dict[str, np.ndarray]  # by the digest of their item
_BUCKETS = 64


class Descriptor(Protocol):
    """Gives an item a vector that depends on that item alone."""

    @property
    def name(self) -> str:
        """What its vectors are called, in the plural."""

    @property
    def key(self) -> str:
        """The digest of all that decides its vectors, the versions of libraries too."""

    def items(self, inputs: Inputs) -> Sequence[Item]:
        """What it describes of these rows."""

    def vectors(self, items: Sequence[Item]) -> list[np.ndarray]:
        """One for each item."""

    def replaced(self, inputs: Inputs, vectors: np.ndarray) -> Inputs:
        """The inputs, with numbers in the place of their items. `vectors` has a row for each item."""


class VectorStore:
    """One descriptor's vectors, in memory and on disk.

    On disk, items are dealt to buckets by their digests. So a file with a few new rows needs only those
    described, a killed run keeps its finished buckets, and the cache holds few files.
    """

    def __init__(self, descriptor: Descriptor) -> None:
        self.descriptor = descriptor
        self.known: Vectors = {}

    def described(self, inputs: Inputs, disk: DiskCache) -> Inputs:
        items = self.descriptor.items(inputs)
        names = [digest(item) for item in items]
        for bucket in self.lacking(dict(zip(names, items, strict=True)), disk):
            vectors = self.descriptor.vectors(list(bucket.values()))
            self.add(dict(zip(bucket, vectors, strict=True)), disk)
        return self.descriptor.replaced(inputs, np.array([self.known[name] for name in names], float))

    def lacking(self, items: Mapping[str, Item], disk: DiskCache) -> list[dict[str, Item]]:
        """Takes in what the disk has of these items, and gives the others, bucket by bucket."""
        buckets: dict[int, dict[str, Item]] = defaultdict(dict)
        for name, item in items.items():
            if name not in self.known:
                buckets[_bucket_of(name)][name] = item
        for number, bucket in buckets.items():
            stored = self._stored(number, disk)
            for name in bucket.keys() & stored.keys():
                self.known[name] = stored[name].copy()  # a view would keep the whole bucket in memory
                del bucket[name]
        return [bucket for bucket in buckets.values() if bucket]

    def add(self, vectors: Vectors, disk: DiskCache) -> None:
        """They are of one bucket. Of two processes that write it at once, one's are described again later."""
        self.known |= vectors
        if disk.folder:
            number = _bucket_of(next(iter(vectors)))
            every = self._stored(number, disk) | vectors
            arrays = {"names": np.array(list(every), "S"), "vectors": np.array(list(every.values()))}
            disk.write(digest(self.descriptor.key, number), arrays)

    def _stored(self, number: int, disk: DiskCache) -> Vectors:
        if not disk.folder or not (arrays := disk.read(digest(self.descriptor.key, number))):
            return {}
        return dict(zip(arrays["names"].astype(str).tolist(), arrays["vectors"], strict=True))


def _bucket_of(name: str) -> int:
    return int(name[:4], 16) % _BUCKETS


def images_of(inputs: Inputs) -> list[Item]:
    """Each row's pixels, in the images' shape."""
    assert inputs.image_shape and isinstance(inputs.numbers, np.ndarray)
    return list(inputs.numbers.reshape(-1, *inputs.image_shape))
