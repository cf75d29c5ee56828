"""Describes Python objects as the configs from which `Builder` makes them again."""

import inspect
import math
import sys
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pickle import PicklingError
from typing import Any

import cloudpickle
import joblib
import numpy as np
from sklearn.base import clone

from prexp.config import parameters
from prexp.config.keys import Config
from prexp.config.named_code import INSTANCE, OBJECT, located
from prexp.config.resolving import escaped
from prexp.core.errors import UsageError


class Describer:
    """What no config can make again is kept in `given`, under a digest that the config holds."""

    def __init__(self, given: dict[str, object]) -> None:
        self._given = given

    def part(self, part: object, reserved: Collection[str] = ()) -> Config:
        """An estimator, step, sampler or splitter. `reserved`: the keys that prexp reads beside its own."""
        arguments = _arguments_of(part)
        if arguments is None or any(name in reserved for name in arguments):
            return self._instance(part)
        defaults = parameters.signature_of(type(part)).defaults
        config = self._target(type(part))
        for name, value in _without_defaults(type(part), arguments, defaults).items():
            config[name] = self._argument(value, defaults.get(name))
        return config

    def function(self, function: Callable[..., object], reserved: Collection[str] = ()) -> Config:
        """A loader, metric or plot."""
        if inspect.isroutine(function):
            return self._target(function)
        is_bound = type(function) is partial and inspect.isroutine(function.func)
        if isinstance(function, partial) and is_bound and function.keywords.keys().isdisjoint(reserved):
            return self._bound(function)
        return self._instance(function)

    def _argument(self, value: object, default: object) -> object:
        """In the form that `Builder` turns back into the very same kinds of list and tuple."""
        if type(value) is tuple and isinstance(default, tuple):
            items = self._items(value)
            if not parameters.is_named_parts(items):
                return items
        if type(value) is not list:
            return self._value(value)
        if all(type(item) is tuple for item in value):
            steps = [self._items(item) for item in value]
            if parameters.is_named_parts(steps):
                return steps
        items = self._items(value)
        if isinstance(default, tuple) or parameters.is_named_parts(items):
            return _literal(list, items)
        return items

    def _items(self, items: Collection[object]) -> list[object]:
        return [self._value(item) for item in items]

    def _value(self, value: Any) -> object:
        if isinstance(value, np.integer | np.floating | np.bool_ | np.str_):
            value = value.item()
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return _literal(float, str(value))
        if value is None or kind in (bool, int, float):
            return value
        if kind is str and value != "???":
            return escaped(value)
        if kind is list:
            return self._items(value)
        if kind is tuple:
            return _literal(tuple, self._items(value))
        if kind is dict:
            if all(type(name) is str and not parameters.is_special(name) for name in value):
                return {name: self._value(item) for name, item in value.items()}
            return _literal(dict, [self._items(pair) for pair in value.items()])
        if kind is partial:
            return {**self._bound(value), "_partial_": True}
        if inspect.isclass(value) or inspect.isroutine(value) or isinstance(value, np.ufunc):
            return {**self._target(value), "_partial_": True}
        return self.part(value)

    def _bound(self, function: partial[object]) -> Config:
        config = self._target(function.func)
        if function.args:
            config["_args_"] = self._items(function.args)
        defaults = parameters.signature_of(function.func).defaults
        for name, value in function.keywords.items():
            config[name] = self._argument(value, defaults.get(name))
        return config

    def _target(self, target: object) -> Config:
        if name := _importable_name(target):
            return {"_target_": name}
        return {"_target_": _full_name(target), OBJECT: self._kept(target)}

    def _instance(self, value: object) -> Config:
        return {"_target_": _full_name(type(value)), INSTANCE: self._kept(value)}

    def _kept(self, value: object) -> str:
        """Code is pickled with all that it refers to, so two closures over different values differ."""
        try:
            digest = sha256(cloudpickle.dumps(value)).hexdigest()[:32]
        except Exception:  # nothing is known of it, so it equals nothing
            digest = uuid.uuid4().hex
        self._given[digest] = value
        return digest


def _literal(kind: type, content: object) -> Config:
    return {"_target_": f"builtins.{kind.__name__}", "_args_": [content]}


def _without_defaults(
    kind: type, arguments: dict[str, object], defaults: dict[str, object]
) -> dict[str, object]:
    changed = {
        name: value
        for name, value in arguments.items()
        if name not in defaults or not _is_same(value, defaults[name])
    }
    # A class that takes **kwargs may hand its base class other defaults than those declared there.
    try:
        again = _arguments_of(kind(**changed)) or {}
    except (TypeError, ValueError):
        return arguments
    is_enough = all(
        name in changed or (name in again and _is_same(again[name], arguments[name])) for name in arguments
    )
    return changed if is_enough else arguments


def _is_same(value: object, other: object) -> bool:
    if value is other:
        return True
    if type(value) is not type(other):
        return False
    try:
        return bool(joblib.hash(value) == joblib.hash(other))
    except (PicklingError, TypeError, AttributeError):
        return False


def _arguments_of(part: Any) -> dict[str, object] | None:
    """What its class must be called with to give the same again. None where no call does."""
    try:
        if hasattr(part, "get_params"):
            unfitted = clone(part)
            listed = unfitted.get_params(deep=False)  # skorch also lists its private attributes
            arguments = {name: value for name, value in listed.items() if not name.startswith("_")}
            # A frozen estimator is its own copy, and `set_output` leaves state that is no parameter.
            is_whole = unfitted is not part and vars(unfitted).keys() == vars(type(part)(**arguments)).keys()
        elif hasattr(part, "split"):
            # scikit-learn's repeated splitters keep some of their arguments in `cvargs`.
            attributes = {**getattr(part, "cvargs", {}), **vars(part)}
            arguments = {name: attributes[name] for name in inspect.signature(type(part)).parameters}
            is_whole = joblib.hash(vars(part)) == joblib.hash(vars(type(part)(**arguments)))
        else:
            return None
    except Exception:  # a user's class may fail in any way, and then runs from the object itself
        return None
    return arguments if is_whole else None


def _full_name(target: object) -> str:
    module = getattr(target, "__module__", None) or type(target).__module__
    name = getattr(target, "__qualname__", None) or getattr(target, "__name__", type(target).__name__)
    return f"{module}.{name}"


def _importable_name(target: object) -> str | None:
    """By the shortest name that it has, since a library's inner modules move."""
    module = getattr(target, "__module__", None) or type(target).__module__
    if module == "__main__" or getattr(sys.modules.get(module), "__spec__", None) is None:
        return None
    name = _full_name(target).removeprefix(f"{module}.")
    packages = module.split(".")
    for depth in range(1, len(packages) + 1):
        home = ".".join(packages[:depth])
        if hasattr(sys.modules.get(home), name.partition(".")[0]):
            with suppress(UsageError):
                if located(f"{home}.{name}", name) is target:
                    return f"{home}.{name}"
    return None
