"""Finds the parts that a package's modules declare, so that a new part is one new file."""

import pkgutil
from importlib import import_module
from typing import Any


def declared_in(package: str, name: str) -> list[Any]:
    """The items of each module's list of that name, with the modules in alphabetical order."""
    modules = sorted(module.name for module in pkgutil.iter_modules(import_module(package).__path__))
    return [item for module in modules for item in getattr(import_module(f"{package}.{module}"), name)]
