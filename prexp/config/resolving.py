"""Resolves interpolations, and checks the result against the schema."""

import re
from collections.abc import Callable
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from prexp.config.overrides import is_text_key
from prexp.core import schema, secrets
from prexp.core.errors import UsageError
from prexp.core.record import flattened


def resolved(config: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The config to run, and the one to record, which still takes from the environment what this does."""
    known = flattened(config)

    def escaped(key: str, text: str) -> str:
        if text == "???":
            raise UsageError(f"{key} has no value. Give it one, as in {key}=...")
        for name in re.findall(r"oc\.env:\s*['\"]?(\w+)", text):
            secrets.remember_variable(name)
        secrets.remember_password(text)
        if not is_text_key(key):
            return text
        # In a user's text, ${x} is only an interpolation if there is such a key or it calls a resolver.
        return re.sub(
            r"(?<!\\)\$\{(?=([^}]*)(\}?))",
            lambda sign: (
                "${" if sign[2] and (":" in sign[1] or sign[1] in known or sign[1][:1] == ".") else "\\${"
            ),
            text,
        )

    written = real = _mapped(escaped, config)
    if "${" in repr(written):
        try:
            real = OmegaConf.to_container(OmegaConf.create(written), resolve=True)
        except OmegaConfBaseException as error:
            cause = str(error).splitlines()[0].rpartition("interpolation: ")[2]
            raise UsageError(
                f"{error.full_key}: {cause}. Set what it refers to, or write a literal ${{ as \\${{."
            ) from error
    return real, _public(written, real, "")


def without_secrets(setting: dict[str, Any]) -> dict[str, Any]:
    return _mapped(
        lambda key, text: secrets.MASK if secrets.is_secret_key(key) else secrets.without_password(text),
        setting,
    )


def _mapped(change: Callable[[str, str], str], value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _mapped(change, item, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
    if isinstance(value, list):
        return [_mapped(change, item, key) for item in value]
    return change(key, value) if isinstance(value, str) else value


def _public(written: Any, real: Any, key: str) -> Any:
    if isinstance(written, dict):
        return {name: _public(item, real[name], name) for name, item in written.items()}
    if isinstance(written, list):
        return [_public(*pair, key) for pair in zip(written, real, strict=True)]
    if not isinstance(written, str):
        return written
    if "${" in written:
        hidden = "oc.env" in written or secrets.redacted(str(real)) != str(real)
        return (
            secrets.without_password(written)
            if hidden
            else real.replace("${", "\\${")
            if isinstance(real, str)
            else real
        )
    if secrets.is_secret_key(key):
        secrets.remember(written)
        return secrets.MASK
    return secrets.without_password(written)


def checked(config: dict[str, Any]) -> schema.JobConfig:
    try:
        return schema.JobConfig.model_validate(config)
    except ValidationError as error:
        raise UsageError(_message(error, config)) from None


def _message(error: ValidationError, config: dict[str, Any]) -> str:
    problems = error.errors()
    first = problems[0]
    # A location also names the members of unions, which are no keys.
    node: Any = config
    path = []
    for part in first["loc"]:
        if isinstance(node, dict) and (
            part in node or (first["type"] == "missing" and part == first["loc"][-1])
        ):
            path.append(str(part))
            node = node.get(part)
    key, cause = ".".join(path), first.get("ctx", {}).get("error")
    if isinstance(cause, schema.UnknownKey):
        return f"{key}.{cause.key}: {cause}".lstrip(".")
    if cause is not None:
        return f"{key}: {cause}.".lstrip(": ")
    if first["type"] == "missing":
        return f"{key} has no value. Give it one, or choose an option of its group."
    if first["type"] == "union_tag_not_found":
        example = "file" if key == "dataset" else "kfold" if "splitter" in key else "none"
        tag = first["ctx"]["discriminator"]
        return f"{key} lacks the key {tag}. Begin its file with `defaults: [{example}, _self_]`."
    wishes = dict.fromkeys(
        one["msg"].removeprefix("Input should be ")
        for one in problems
        if one["loc"][: len(path)] == first["loc"][: len(path)]
    )
    wish = " or ".join(list(wishes)[:3])
    opening = "it should be " if first["msg"].startswith("Input should be") else ""
    return f"{key}={_short(node)}: {opening}{wish}."


def _short(value: Any) -> str:
    text = "null" if value is None else str(value)
    return text if len(text) < 80 else text[:77] + "..."
