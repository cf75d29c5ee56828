"""Checks a job's config against the schema, and words the first objection."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from prexp.config import keys
from prexp.config.keys import Config
from prexp.core import schema
from prexp.core.errors import UsageError

_LONGEST_VALUE = 80
_MOST_WISHES = 3


def checked(config: Config, recorded: Config) -> schema.JobConfig:
    """A message quotes the value in `recorded`, which holds no secret."""
    try:
        return schema.JobConfig.model_validate(config)
    except ValidationError as error:
        raise UsageError(_message(error.errors(), config, recorded)) from None


def _message(problems: list[ErrorDetails], config: Config, recorded: Config) -> str:
    first = problems[0]
    path = _path(first, config)
    key = ".".join(path)
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, schema.UnknownKey):
        return f"{key}.{cause.key}: {cause}".lstrip(".")
    if cause is not None:
        return f"{key}: {cause}.".lstrip(": ")
    if first["type"] == "missing":
        return f"{key} has no value. Give it one, or choose an option of its group."
    if first["type"] == "union_tag_not_found":
        example = {"dataset": "file", "splitter": "kfold"}.get(path[-1], "none")
        tag = first["ctx"]["discriminator"]
        return f"{key} lacks the key {tag}. Begin its file with `defaults: [{example}, _self_]`."
    wishes = dict.fromkeys(
        one["msg"].removeprefix("Input should be ")
        for one in problems
        if one["loc"][: len(path)] == first["loc"][: len(path)]
    )
    wish = " or ".join(list(wishes)[:_MOST_WISHES])
    opening = "it should be " if first["msg"].startswith("Input should be") else ""
    return f"{key}={_short(keys.value_at(recorded, key))}: {opening}{wish}."


def _path(problem: ErrorDetails, config: Config) -> list[str]:
    """The keys in a problem's location, which also names the members of unions."""
    node: object = config
    path = []
    for name in problem["loc"]:
        is_the_missing_key = problem["type"] == "missing" and name == problem["loc"][-1]
        if isinstance(node, dict) and (name in node or is_the_missing_key):
            path.append(str(name))
            node = node.get(name)
    return path


def _short(value: object) -> str:
    text = "null" if value is None else str(value)
    return text if len(text) < _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."
