"""Makes the objects and functions that `_target_` names."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from sklearn.base import clone

from prexp.config import parameters
from prexp.config.keys import Config
from prexp.config.named_code import INSTANCE, OBJECT, is_trusted, maker, study_importable, targets_in
from prexp.core import schema
from prexp.core.errors import UsageError, reason, suggestion

__all__ = ["Builder", "is_trusted", "targets_in"]


class Builder:
    """Makes parts from their configs. `given` is `Spec.given`: what came from Python, by its digest."""

    def __init__(self, given: Mapping[str, Any] | None = None) -> None:
        self._given = given or {}
        self._makers: dict[str, partial[Any]] = {}

    def estimator(self, config: schema.Estimator, key: str) -> Any:
        """A part that is an object: an estimator, a step, a sampler or a splitter."""
        with study_importable():
            return self._part(config, key)

    def function(self, config: schema.Estimator, key: str) -> Callable[..., Any]:
        """A part that is called: a loader, a metric or a plot. The config's keys are bound as arguments."""
        with study_importable():
            if INSTANCE in config or inspect.isclass(self._maker(config, key).func):
                return self._part(config, key)
            return self._part({**config, "_partial_": True}, key)

    def objection(self, config: schema.Estimator, name: str) -> str | None:
        """Why the part has no such parameter, as far as can be told without making it."""
        if INSTANCE in config:
            return _instance_objection(self._from_python(config, INSTANCE, "The part"), name)
        head, _, rest = name.partition("__")
        steps = parameters.named_parts(config)
        inner = {**config, **steps}.get(head)
        if rest and isinstance(inner, dict) and "_target_" in inner and not inner.get("_partial_"):
            is_lookup = str(inner["_target_"]).startswith("hydra.utils.")
            return None if is_lookup else self.objection(inner, rest)
        if head in steps or head in config or "${" in config["_target_"]:
            return None
        declared = parameters.signature_of(self._maker(config, "The part").func).defaults
        if head in declared:
            return None
        return f"{config['_target_']} has no such parameter. {suggestion(head, [*steps, *declared])}"

    def _maker(self, config: schema.Estimator, key: str) -> partial[Any]:
        if OBJECT in config:
            return partial(self._from_python(config, OBJECT, key))
        target = config.get("_target_")
        if str(target) not in self._makers:
            self._makers[str(target)] = maker(target, key)
        return self._makers[str(target)]

    def _from_python(self, config: schema.Estimator, mark: str, key: str) -> Any:
        if config[mark] not in self._given:
            raise UsageError(
                f"{key} was a Python object ({config['_target_']}), which a record cannot hold. "
                "Run the program that made it again."
            )
        return self._given[config[mark]]

    def _value(self, value: object, key: str) -> Any:
        if isinstance(value, list):
            return [self._value(item, f"{key}.{position}") for position, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        if "_target_" in value:
            return self._part(value, key)
        return {name: self._value(item, f"{key}.{name}") for name, item in value.items()}

    def _argument(self, value: object, usual: object, key: str) -> Any:
        """YAML has no tuples, so a list becomes one where the parameter's usual value is one."""
        made = self._value(value, key)
        if parameters.is_named_parts(value):
            return [tuple(item) for item in made]
        if isinstance(value, list) and isinstance(usual, tuple):
            return tuple(made)
        return made

    def _part(self, config: schema.Estimator, key: str) -> Any:
        written = {name: value for name, value in config.items() if not parameters.is_special(name)}
        if INSTANCE in config:
            made = self._copy(self._from_python(config, INSTANCE, key), key)
            later = written
            is_constructed = False
        else:
            make = self._maker(config, key)
            is_constructed = inspect.isclass(make.func)  # and not made by a function, from other arguments
            is_deferred = bool(config.get("_partial_"))
            takes_nested = hasattr(make.func, "set_params") and not is_deferred
            later = {name: value for name, value in written.items() if takes_nested and "__" in name}
            now = {name: value for name, value in written.items() if name not in later}
            bound = self._bound(make, config, now, key)
            if is_deferred:
                return partial(make.func, *bound.args, **bound.keywords) if any(bound) else make.func
            try:
                made = make(*bound.args, **bound.keywords)
            except (Exception, SystemExit) as error:
                cause = reason(error.__cause__ or error)
                raise UsageError(f"{key}: {config['_target_']} cannot be made. {cause}") from error
        for name, value in later.items():
            self._set(made, name, value, f"{key}.{name}")
        if _is_estimator(made):
            _check(made, list(written) if is_constructed else [], key)
        return made

    def _bound(self, make: partial[Any], config: schema.Estimator, written: Config, key: str) -> _Arguments:
        signature = parameters.signature_of(make.func)
        for name in written:
            if cure := signature.objection(name):
                raise UsageError(f"{key}.{name}: {config['_target_']} has no such parameter. {cure}")
        positional = config.get("_args_", [])
        if not config.get("_recursive_", True):
            return _Arguments(positional, written)
        keywords = {
            name: self._argument(value, signature.defaults.get(name), f"{key}.{name}")
            for name, value in written.items()
        }
        return _Arguments(self._value(positional, f"{key}._args_"), keywords)

    def _set(self, made: Any, name: str, value: object, key: str) -> None:
        if objection := _instance_objection(made, name):
            raise UsageError(f"{key}: {objection}")
        try:
            made.set_params(**{name: self._argument(value, made.get_params().get(name), key)})
        except UsageError:
            raise
        except (ValueError, TypeError, AttributeError) as error:
            raise UsageError(f"{key}: {reason(error)}") from error

    @staticmethod
    def _copy(given: object, key: str) -> Any:
        """So that the caller's object is never changed."""
        try:
            return clone(given, safe=False)
        except Exception as error:
            raise UsageError(f"{key}: it cannot be copied, as each fit needs. {reason(error)}") from error


class _Arguments(NamedTuple):
    args: list[Any]
    keywords: Config


def _is_estimator(value: object) -> bool:
    return hasattr(value, "get_params") and not inspect.isclass(value)


def _instance_objection(made: object, name: str) -> str | None:
    kind = type(made).__name__
    if not _is_estimator(made):
        return f"{kind} was given as an object, and has no set_params. Set this where you make it."
    cure = parameters.nested_objection(made, name)
    return cure and f"{kind} has no such parameter. {cure}"


def _check(estimator: Any, names: list[str], key: str) -> None:
    """That its values are valid, and that the copy which each fit gets still has the named parameters."""
    try:
        for one in (estimator, *filter(_is_estimator, estimator.get_params().values())):
            if hasattr(one, "_parameter_constraints"):  # a user's class need not declare any
                one._validate_params()
        kept = clone(estimator).get_params()
    except (ValueError, TypeError, RuntimeError, AttributeError) as error:
        raise UsageError(f"{key}: {error}") from error
    if lost := [name for name in names if name not in kept]:
        raise UsageError(
            f"{key}.{lost[0]}: {type(estimator).__name__}.get_params omits it, so a fit would lose it. "
            "Check its spelling, or name it in the class's __init__."
        )
