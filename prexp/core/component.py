"""An estimator or function that a config names, with the content that identifies it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from prexp.core.digests import canonical


@dataclass(frozen=True, eq=False)
class Component:
    config: dict[str, Any]  # `_target_` and the parameters
    prototype: Any  # never fitted: each split gets a copy

    @cached_property
    def key(self) -> str:
        return canonical(self.config)

    def key_without(self, params: Collection[str]) -> str:
        return canonical({name: value for name, value in self.config.items() if name not in params})

    def fresh(self, seed: int) -> Any:
        """An unfitted copy, seeded wherever the config left a seed open."""
        from sklearn.base import clone

        estimator = clone(self.prototype)
        return estimator.set_params(**dict.fromkeys(self._open_seeds, seed))

    @cached_property
    def _open_seeds(self) -> list[str]:
        params = self.prototype.get_params()
        return [
            name for name in params if name.rpartition("__")[2] == "random_state" and params[name] is None
        ]
