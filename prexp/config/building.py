"""Makes the estimators and functions that `_target_` names."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from sklearn.base import BaseEstimator, clone

from prexp.config.composer import locate
from prexp.core import schema
from prexp.core.errors import UsageError, reason, suggestion

_SAFE_FUNCTIONS = ("prexp.learners.clusterers", "sklearn.metrics.", "sklearn.feature_selection.")


class Builder:
    def __init__(self) -> None:
        # So that a module in the study's folder can be named, as it can under `python -m prexp`.
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))

    def estimator(self, config: schema.Estimator, key: str) -> Any:
        made = _made(config, key)
        if isinstance(made, BaseEstimator):
            try:
                with suppress(AttributeError):  # a user's class need not declare its constraints
                    made._validate_params()
                clone(made)
            except (ValueError, TypeError, RuntimeError) as error:
                raise UsageError(f"{key}: {error}") from error
        return made

    def function(self, config: schema.Estimator, key: str) -> Callable[..., float]:
        return _made(config if inspect.isclass(_located(config, key)) else {**config, "_partial_": True}, key)


def _located(config: schema.Estimator, key: str) -> Any:
    if not isinstance(target := config.get("_target_"), str):
        raise UsageError(f"{key} has no _target_. Name a class there, as in sklearn.svm.SVC.")
    module, _, name = target.rpartition(".")
    try:
        return locate(target)
    except Exception as error:
        names = [one for one in dir(sys.modules[module]) if one[0] != "_"] if module in sys.modules else []
        cure = (
            suggestion(name, names)
            if names
            else "Its module must be installed, or be in the working directory."
        )
        raise UsageError(
            f"{key}._target_: cannot load {target} ({reason(error.__cause__ or error)}). {cure}"
        ) from error


def _made(config: schema.Estimator, key: str) -> Any:
    target = _located(config, key)
    known = inspect.isfunction(target) or (inspect.isclass(target) and issubclass(target, BaseEstimator))
    parameters = inspect.signature(target).parameters if known else {}
    if known and not any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        for name in config:
            if name not in parameters and not (name[0] == name[-1] == "_"):
                raise UsageError(
                    f"{key}.{name}: {config['_target_']} has no such parameter. "
                    f"{suggestion(name, parameters)}"
                )
    try:
        return instantiate(config, _convert_="all")
    except InstantiationException as error:
        raise UsageError(
            f"{key}: {config['_target_']} cannot be made. {reason(error.__cause__ or error)}"
        ) from error


def targets_in(config: Any) -> Iterator[str]:
    if isinstance(config, dict) and "_target_" in config:
        yield str(config["_target_"])
    for item in config.values() if isinstance(config, dict) else config if isinstance(config, list) else ():
        yield from targets_in(item)


def is_trusted(target: str) -> bool:
    """An estimator or a metric of prexp or scikit-learn, not just something reached through them."""
    if not target.startswith(("prexp.learners.", "prexp.features.", "sklearn.")):
        return False
    found = _located({"_target_": target}, "The record")
    home = getattr(found, "__module__", None) or ""
    if inspect.isclass(found):
        return issubclass(found, BaseEstimator) and home.startswith(("prexp.", "sklearn."))
    return inspect.isfunction(found) and home.startswith(_SAFE_FUNCTIONS) and found.__name__[0] != "_"
