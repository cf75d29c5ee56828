"""Declarative experiments in pattern recognition."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prexp.core.errors import JobError, PrexpError, UsageError

if TYPE_CHECKING:
    from prexp.api import Result, run, sweep

__version__ = "0.1.0"
__all__ = ["JobError", "PrexpError", "Result", "UsageError", "run", "sweep"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the estimators can be imported without Hydra.
    if name in __all__:
        return getattr(import_module("prexp.api"), name)
    raise AttributeError(f"module 'prexp' has no attribute {name!r}")
