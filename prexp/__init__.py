"""Declarative experiments in pattern recognition."""

from importlib import import_module
from typing import TYPE_CHECKING

from prexp.core.errors import JobError, PrexpError, UsageError

if TYPE_CHECKING:
    from prexp.api import run, sweep
    from prexp.results.reopening import compare, load
    from prexp.results.result import Result
    from prexp.results.sweep import Sweep

__version__ = "0.2.0"
__all__ = ["JobError", "PrexpError", "Result", "Sweep", "UsageError", "compare", "load", "run", "sweep"]

# Loaded on first use, so that the estimators can be imported without Hydra or matplotlib.
_MODULES = {
    "run": "prexp.api",
    "sweep": "prexp.api",
    "load": "prexp.results.reopening",
    "compare": "prexp.results.reopening",
    "Result": "prexp.results.result",
    "Sweep": "prexp.results.sweep",
}


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'prexp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
