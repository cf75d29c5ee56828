"""An estimator, step or sampler that a config names, with the content that identifies it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from prexp.core.digests import canonical

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@dataclass(frozen=True, eq=False)
class Component:
    config: dict[str, object]  # `_target_` and the parameters
    prototype: "BaseEstimator"  # never fitted: each split gets a copy

    @cached_property
    def key(self) -> str:
        return canonical(self.config)

    def key_without(self, params: Collection[str]) -> str:
        return canonical({name: value for name, value in self.config.items() if name not in params})

    def fresh(self, seed: int) -> "BaseEstimator":
        """An unfitted copy, seeded wherever the config left a seed open."""
        from sklearn.base import clone

        estimator = clone(self.prototype, safe=False)
        if self._open_seeds:
            estimator.set_params(**dict.fromkeys(self._open_seeds, seed))
        return estimator

    @cached_property
    def _open_seeds(self) -> list[str]:
        params = self.prototype.get_params() if hasattr(self.prototype, "get_params") else {}
        return [
            name for name in params if name.rpartition("__")[2] == "random_state" and params[name] is None
        ]
