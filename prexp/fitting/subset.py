"""The rows that a model is fitted on, or asked about."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.core.disk_cache import DiskCache
from prexp.distances.structural import Collection, Members
from prexp.features.descriptors import Descriptor, VectorStore
from prexp.features.embedding import Embedding
from prexp.features.gradients import HogDescriptor

T = TypeVar("T")


def descriptor_of(encoding: schema.Encoding) -> Descriptor | None:
    if encoding.embed:
        return Embedding(encoding.embed)
    return HogDescriptor(encoding.hog) if encoding.hog else None


class AllRows:
    """Inputs, with what can be computed from them without fitting, and so once for all splits."""

    def __init__(self, inputs: Inputs, stores: dict[Descriptor, VectorStore] | None = None) -> None:
        self.inputs = inputs
        self._stores = {} if stores is None else stores
        self._described: dict[Descriptor | None, Inputs] = {None: inputs}

    def store(self, descriptor: Descriptor) -> VectorStore:
        return self._stores.setdefault(descriptor, VectorStore(descriptor))

    def described(self, descriptor: Descriptor | None, disk: DiskCache | None = None) -> Inputs:
        if descriptor and descriptor not in self._described:
            self._described[descriptor] = self.store(descriptor).described(self.inputs, disk or DiskCache())
        return self._described[descriptor]

    def rearranged(self, inputs: Inputs) -> "Subset":
        """Other rows that are made of the same texts or images, which need not be described again."""
        return Subset(AllRows(inputs, self._stores), np.arange(len(inputs)))

    @cached_property
    def collection(self) -> Collection:
        return Collection(self.inputs.objects)


class Subset:
    """Some rows. Models that have a fitted part in common apply it to them once."""

    def __init__(self, whole: AllRows, rows: np.ndarray) -> None:
        self.whole, self.rows = whole, rows
        self._answers: dict[int, tuple[Any, object]] = {}

    @classmethod
    def of(cls, inputs: Inputs) -> Self:
        return cls(AllRows(inputs), np.arange(len(inputs)))

    def inputs(self, descriptor: Descriptor | None = None, disk: DiskCache | None = None) -> Inputs:
        return self.whole.described(descriptor, disk).take(self.rows)

    def members(self) -> Members:
        return Members(self.whole.collection, self.rows)

    def once(self, part: object, apply: Callable[[], T]) -> T:
        if id(part) not in self._answers:
            self._answers[id(part)] = (apply(), part)  # the part is kept, so that its id stays its own
        return self._answers[id(part)][0]
