"""Makes the splitter of nested selection keep apart what the outer splitter keeps apart."""

from collections.abc import Collection
from typing import NamedTuple

from prexp.config import keys
from prexp.config.composer import INNER_SPLITTER
from prexp.config.keys import Config
from prexp.core import schema
from prexp.core.errors import UsageError


class _Followed(NamedTuple):
    unset: Config  # the inner splitter's own keys, as they are until someone sets them
    inherited: str  # the key that it takes from the outer splitter
    refusal: str | None = None  # of any other inner splitter


_FOLLOWED = {
    "time": _Followed(
        {"gap": 0, "window": None},
        "gap",
        f"{INNER_SPLITTER} could validate on rows that are earlier than its training rows, which "
        f"splitter=time rules out. Remove it, or use {INNER_SPLITTER}=time.",
    ),
    "column": _Followed({"column": "???"}, "column"),
}
_FREE_KEYS = ("folds", "train_share")


def follow_outer(config: Config, choices: dict[str, str]) -> None:
    """Puts the outer splitter's method in the place of the usual k-fold, where that method calls for it."""
    method = _method(config, "splitter")
    inner = keys.value_at(config, INNER_SPLITTER)
    if method not in _FOLLOWED or not isinstance(inner, dict):
        return
    usual = schema.KFold(method="kfold").model_dump()
    free = {key: inner[key] for key in _FREE_KEYS if key in inner}
    if inner == usual | free:
        keys.put(config, INNER_SPLITTER, {"method": method, **free, **_FOLLOWED[method].unset})
        choices[INNER_SPLITTER] = method


def settle_inner(config: Config, typed: Collection[str]) -> None:
    """Once all keys are set: passes the outer gap or column on, and refuses an inner splitter that leaks."""
    method = _method(config, "splitter")
    inner = keys.value_at(config, INNER_SPLITTER)
    if method not in _FOLLOWED or not isinstance(inner, dict):
        return
    followed = _FOLLOWED[method]
    key = followed.inherited
    if _method(config, INNER_SPLITTER) != method:
        if followed.refusal:
            raise UsageError(followed.refusal)
    elif inner.get(key) == followed.unset[key] and f"{INNER_SPLITTER}.{key}" not in typed:
        inner[key] = config["splitter"].get(key, inner[key])


def _method(config: Config, section: str) -> str:
    return str(keys.value_at(config, f"{section}.method"))
