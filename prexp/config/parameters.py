"""Which parameters a part takes, and in which form."""

import inspect
from collections.abc import Callable, Collection
from difflib import get_close_matches
from string import digits
from typing import Any, NamedTuple

from prexp.config.keys import Config
from prexp.core.errors import suggestion

# How alike an undeclared name must be to a declared one to count as a slip. LightGBM's aliases are less so.
_TYPO_LIKENESS = 0.85


class Signature(NamedTuple):
    """The parameters that a class or function declares, and whether it takes others as well."""

    defaults: dict[str, object]
    is_open: bool

    def objection(self, name: str) -> str | None:
        """None if the name may be a parameter. Otherwise, what may have been meant."""
        if name in self.defaults:
            return None
        if self.is_open and not _is_typo(name, self.defaults):
            return None
        return suggestion(name, self.defaults) if self.defaults else "It takes none."


def signature_of(target: Callable[..., object]) -> Signature:
    """A class that takes **kwargs also has the parameters of its base classes."""
    functions = [target]
    if inspect.isclass(target):
        constructors = [vars(base)["__init__"] for base in target.__mro__[:-1] if "__init__" in vars(base)]
        functions += constructors[1:]
    defaults: dict[str, object] = {}
    for function in functions:
        try:
            parameters = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):  # written in C
            break
        for one in parameters:
            if one.name != "self" and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
                defaults.setdefault(one.name, one.default)
        if not any(one.kind is one.VAR_KEYWORD for one in parameters):
            # A mixin's constructor says nothing of what the class that takes **kwargs does with them.
            return Signature(defaults, is_open=function is not target)
    return Signature(defaults, is_open=True)


def is_special(name: object) -> bool:
    """A key such as `_target_`, which is no parameter."""
    return isinstance(name, str) and len(name) > 2 and name[0] == name[-1] == "_"


def is_named_parts(value: object) -> bool:
    """Whether a config's value is like a Pipeline's steps or a ColumnTransformer's transformers."""

    def is_named_part(item: object) -> bool:
        if not isinstance(item, list) or len(item) not in (2, 3) or not isinstance(item[0], str):
            return False
        return item[1] in ("drop", "passthrough") or (isinstance(item[1], dict) and "_target_" in item[1])

    return isinstance(value, list) and bool(value) and all(map(is_named_part, value))


def named_parts(config: Config) -> dict[str, object]:
    """The configs of a composite's steps, by name."""
    return {item[0]: item[1] for value in config.values() if is_named_parts(value) for item in value}


def nested_objection(estimator: Any, name: str) -> str | None:
    """None if `set_params` can take a name such as pca__n_components. Otherwise, what may have been meant."""
    known = estimator.get_params()
    if name in known:
        return None
    head, _, rest = name.partition("__")
    owner = known.get(head)
    if rest and hasattr(owner, "get_params") and not inspect.isclass(owner):
        return nested_objection(owner, rest)
    signature = signature_of(type(estimator))
    if not rest:
        return signature.objection(name)
    if head not in known or not signature.is_open:
        return suggestion(name, known)
    # As in skorch, the rest is an argument of a class that the estimator makes later.
    if inspect.isclass(owner):
        return signature_of(owner).objection(rest.partition("__")[0])
    return None


def _is_typo(name: str, declared: Collection[str]) -> bool:
    near = get_close_matches(name, declared, n=1, cutoff=_TYPO_LIKENESS)
    return bool(near) and near[0].rstrip(digits) != name.rstrip(digits)
