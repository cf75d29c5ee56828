"""The rows that a model is fitted on, or asked about."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.distances.structural import Collection, Members
from prexp.features.gradients import with_hog

T = TypeVar("T")


class AllRows:
    """Inputs, with what can be computed from them without fitting, and so once for all splits."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._described: dict[schema.Hog | None, Inputs] = {None: inputs}

    def described(self, hog: schema.Hog | None) -> Inputs:
        if hog is not None and hog not in self._described:
            self._described[hog] = with_hog(hog, self.inputs)
        return self._described[hog]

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

    def inputs(self, hog: schema.Hog | None = None) -> Inputs:
        return self.whole.described(hog).take(self.rows)

    def members(self) -> Members:
        return Members(self.whole.collection, self.rows)

    def once(self, part: object, apply: Callable[[], T]) -> T:
        if id(part) not in self._answers:
            self._answers[id(part)] = (apply(), part)  # the part is kept, so that its id stays its own
        return self._answers[id(part)][0]
