"""Turns the parts that a program hands over into overrides of their sections."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from prexp.config import own_parts
from prexp.config.keys import Config
from prexp.config.overrides import Override
from prexp.core import schema
from prexp.core.errors import UsageError, suggestion

if TYPE_CHECKING:
    from prexp.config.describing import Describer

STEPS = "preprocess.steps"
# The key of the config that each keyword fills.
_KEYS = {
    **{name: name for name in ("dataset", "splitter", *schema.LEARNER_GROUPS)},
    "preprocess": STEPS,
    "inner_splitter": "selection.splitter",
    "metric": "metric.custom",
    "plots": "metric.plots",
}
_FUNCTION_KEYS = ("input", "greater_is_better")
_PIPELINES = ("sklearn.pipeline", "imblearn.pipeline")


@dataclass(frozen=True)
class Part:
    """The value of such an override: a group's option, or else a config for the key."""

    name: str
    group: str
    option: str | None = None
    config: Config | None = None


def overrides_for(parts: Mapping[str, object], given: dict[str, object]) -> list[Override]:
    """What no config can hold is added to `given`."""
    parts = {keyword: value for keyword, value in parts.items() if value is not None}
    if not parts:
        return []
    from prexp.config.describing import Describer

    describer = Describer(given)
    overrides = []
    for keyword, value in parts.items():
        if keyword not in _KEYS:
            raise UsageError(f"There is no part '{keyword}'. {suggestion(keyword, _KEYS)}")
        is_sweep = isinstance(value, Mapping) and keyword not in ("metric", "plots")
        if is_sweep and isinstance(value, Mapping):
            values = tuple(_part(describer, keyword, one, str(name)) for name, one in value.items())
        else:
            values = (_part(describer, keyword, value, None),)
        if not values:
            raise UsageError(f"{keyword} is an empty dict. Give it an entry for each job.")
        text = f"{keyword}={','.join(one.name for one in values)}"
        overrides.append(Override(_KEYS[keyword], "", values, len(values) > 1, text))
    return overrides


def _part(describer: "Describer", keyword: str, value: Any, name: str | None) -> Part:
    group = "preprocess" if keyword == "preprocess" else _KEYS[keyword]
    if keyword in ("metric", "plots"):
        config = _functions(describer, keyword, value)
        return Part("+".join(config), group, config=config)
    if isinstance(value, str):
        return Part(name or value, group, option=value)
    if keyword == "preprocess":
        config = _steps(describer, value)
        return Part(name or "+".join(config), group, config=config)
    if keyword == "dataset":
        _require(callable(value), keyword, value, "a function that returns the data. Pass a table as data=")
        config = describer.function(value, schema.LoaderData.model_fields)
    elif keyword in schema.LEARNER_GROUPS:
        _require(hasattr(value, "fit"), keyword, value, "an estimator, with a fit method")
        config = describer.part(value)
    else:
        _require(hasattr(value, "split"), keyword, value, "a splitter, with a split method")
        config = describer.part(value, schema.OwnSplitter.model_fields)
    return Part(name or own_parts.short_name(config["_target_"]), group, config=config)


def _require(holds: bool, keyword: str, value: object, wanted: str) -> None:
    if isinstance(value, type):
        raise UsageError(f"{keyword} is the class {value.__name__}. Make one, as in {value.__name__}().")
    if not holds:
        raise UsageError(f"{keyword} is a {type(value).__name__}. It must be {wanted}.")


def _functions(describer: "Describer", keyword: str, value: Any) -> Config:
    functions = value if isinstance(value, Mapping) else {_function_name(value): value}
    for function in functions.values():
        _require(callable(function), keyword, function, "a function, or a dict of names and functions")
    return {str(name): describer.function(function, _FUNCTION_KEYS) for name, function in functions.items()}


def _function_name(function: Callable[..., object]) -> str:
    if isinstance(function, partial):
        function = function.func
    name = getattr(function, "__name__", type(function).__name__)
    return name if name.isidentifier() else "custom"


def _steps(describer: "Describer", value: object) -> Config:
    steps: Config = {}
    for name, step in _named_steps(value):
        is_step = hasattr(step, "transform") or hasattr(step, "fit_resample")
        _require(is_step, "preprocess", step, "a transformer, a sampler, a pipeline or a list of them")
        if name in steps:
            name = f"{name}-{len(steps)}"
        steps[name] = describer.part(step)
    if len(steps) > 1:  # two mappings are equal whatever their order, and two chains of steps are not
        for position, config in enumerate(steps.values()):
            config["_position_"] = position
    return steps


def _named_steps(value: Any, name: str | None = None) -> Iterator[tuple[str, object]]:
    """A pipeline is taken apart, so that a sampler in it sees training rows only."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _named_steps(item)
    elif type(value).__name__ == "Pipeline" and type(value).__module__ in _PIPELINES:
        for step_name, step in value.steps:
            if step not in (None, "passthrough"):
                yield from _named_steps(step, step_name)
    else:
        yield name or type(value).__name__.lower(), value
