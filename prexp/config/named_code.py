"""The code that a config names: where it is, and whether a stranger's record may run it."""

import inspect
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from prexp.config.hydra_internals import LOCK
from prexp.core import schema
from prexp.core.errors import UsageError, reason, suggestion

# Beside a `_target_` that cannot be imported, these give the digest of what Python handed over.
OBJECT = "_object_"  # the class or function to call
INSTANCE = "_instance_"  # the thing itself, already made
# For the values that JSON would not give back as they were.
LITERALS: dict[str, type] = {f"builtins.{kind.__name__}": kind for kind in (tuple, list, dict, float)}

_GETTERS = tuple(f"hydra.utils.get_{kind}" for kind in ("class", "method", "static_method", "object"))
_EXTRAS = {"xgboost": "boosters", "lightgbm": "boosters"}
_TRUSTED_PACKAGES = (
    "prexp.learners.",
    "prexp.features.",
    "prexp.splitters.",
    "sklearn.",
    "xgboost.",
    "lightgbm.",
    "imblearn.",
)
_TRUSTED_FUNCTIONS = ("prexp.learners.clusterers", "sklearn.metrics.", "sklearn.feature_selection.")

_path_lock = threading.Lock()
_path_users: Counter[str] = Counter()


@contextmanager
def study_importable() -> Iterator[None]:
    """Meanwhile a module in the study's folder can be imported, as it can under `python -m prexp`."""
    folder = str(Path.cwd())
    with _path_lock:
        is_ours = folder in _path_users or folder not in sys.path
        if is_ours:
            _path_users[folder] += 1
            if folder not in sys.path:
                sys.path.append(folder)
    try:
        yield
    finally:
        with _path_lock:
            if is_ours:
                _path_users[folder] -= 1
            if is_ours and not _path_users[folder]:
                del _path_users[folder]
                if folder in sys.path:
                    sys.path.remove(folder)


def located(target: object, key: str) -> Callable[..., Any]:
    """The class or function that a `_target_` names."""
    return maker(target, key).func


def maker(target: object, key: str) -> partial[Any]:
    """Calls what a `_target_` names, under the rules that Hydra has for targets."""
    if not isinstance(target, str):
        raise UsageError(f"{key} has no _target_. Name a class there, as in sklearn.svm.SVC.")
    if target in LITERALS:
        return partial(LITERALS[target])
    try:
        with LOCK, study_importable():
            return instantiate({"_target_": target, "_partial_": True})
    except SystemExit as end:
        raise UsageError(
            f"{key}: importing {target} calls sys.exit({end.code!r}). Remove that call."
        ) from end
    except InstantiationException as error:
        module, _, name = target.rpartition(".")
        cure = "Its module must be installed, or be in the working directory."
        if extra := _EXTRAS.get(target.partition(".")[0]):
            cure = f'It comes with an extra. In your clone of prexp, run: pip install ".[{extra}]"'
        if module in sys.modules:
            cure = suggestion(name, [one for one in dir(sys.modules[module]) if not one.startswith("_")])
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise UsageError(f"{key}._target_: cannot load {target} ({reason(cause)}). {cure}") from error


def targets_in(config: object) -> Iterator[str]:
    """Each class and function that the config names, whether to call it or to pass it as a value."""
    if isinstance(config, list | tuple):
        for item in config:
            yield from targets_in(item)
    elif isinstance(config, dict):
        if "_target_" in config:
            is_lookup = config["_target_"] in _GETTERS and config.keys() == {"_target_", "path"}
            if is_lookup and isinstance(config["path"], str):
                yield config["path"]
            elif str(config["_target_"]) not in LITERALS:
                yield str(config["_target_"])
        for item in config.values():
            yield from targets_in(item)


def objects_in(config: object, key: str = "") -> Iterator[str]:
    """The keys whose values came from Python, and cannot be made again from the config."""
    if isinstance(config, dict) and (OBJECT in config or INSTANCE in config):
        yield key
    if isinstance(config, dict | list):
        for name, item in config.items() if isinstance(config, dict) else enumerate(config):
            yield from objects_in(item, f"{key}.{name}".lstrip("."))


def is_trusted(target: str) -> bool:
    """An estimator, sampler, splitter or metric of a known library, and not just reached through one."""
    if not target.startswith(_TRUSTED_PACKAGES) or not _is_installed(target.partition(".")[0]):
        return False
    from sklearn.base import BaseEstimator

    found = located(target, "The record")
    home = f"{getattr(found, '__module__', '')}."
    if not home.startswith(_TRUSTED_PACKAGES):
        return False
    if inspect.isclass(found):
        is_splitter = home.startswith("sklearn.model_selection.") and hasattr(found, "get_n_splits")
        return is_splitter or issubclass(found, BaseEstimator | schema.Splitter)
    is_public_function = inspect.isfunction(found) and not found.__name__.startswith("_")
    return is_public_function and home.startswith(_TRUSTED_FUNCTIONS)


def _is_installed(package: str) -> bool:
    """A module of a library's name in the study's folder is not that library."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        return False
    return package == "prexp" or Path(spec.origin).parent not in (Path.cwd(), Path.cwd() / package)
