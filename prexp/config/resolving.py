"""Resolves interpolations, and keeps secrets out of the config that is recorded."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from omegaconf import Container, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from omegaconf.resolvers import oc

from prexp.config.hydra_internals import hydra_globals
from prexp.config.keys import Config
from prexp.config.overrides import is_text_key
from prexp.core import secrets
from prexp.core.errors import UsageError
from prexp.core.record import flattened


def resolved(config: Config) -> tuple[Config, Config]:
    """The config to run, and the one to record, which still takes from the environment what this does."""
    admitted = mapped(_admitted, config)
    if "${" not in repr(admitted):
        return admitted, without_secrets(admitted)
    written = with_text_escaped(admitted)
    variables: list[str] = []

    def noted(name: str, *default: object) -> str | None:
        variables.append(name)
        return read_variable(name, *default)

    with explaining_interpolations(), hydra_globals({"oc.env": noted}):
        real, recorded = _resolved(written, OmegaConf.create(written), variables)
    _hide_file_names(real, recorded)
    return real, without_secrets(recorded)


def read_variable(name: str, *default: object) -> str | None:
    """The resolver `oc.env`, which is where a value of the environment enters a config."""
    secrets.remember_variable(name)
    return oc.env(name, *default)


def without_secrets(config: Config) -> Config:
    """With its passwords masked."""

    def masked(key: str, value: object) -> object:
        if _is_secret(key, value):
            return secrets.MASK
        return secrets.without_password(value) if isinstance(value, str) else value

    return mapped(masked, config)


def escaped(text: str) -> str:
    """The text as a config must hold it, so that nothing in it is taken for an interpolation."""
    return re.sub(r"(\\*)\$\{", lambda sign: sign[1] + sign[1] + "\\${", text)


def with_text_escaped(config: Config) -> Config:
    """In a user's text, ${x} is only an interpolation if there is such a key or it calls a resolver."""
    known = flattened(config)

    def opening(sign: re.Match[str]) -> str:
        name, is_closed = sign[1], bool(sign[2])
        if is_closed and (":" in name or name in known or name.startswith((".", "hydra."))):
            return "${"
        return "\\${"

    def text(key: str, value: object) -> object:
        if isinstance(value, str) and "${" in value and is_text_key(key):
            return re.sub(r"(?<!\\)\$\{(?=([^}]*)(\}?))", opening, value)
        return value

    return mapped(text, config)


def mapped(change: Callable[[str, object], object], value: object, key: str = "") -> Any:
    """A copy in which each plain value is changed. `change` also gets its key, less any list positions."""
    if isinstance(value, dict):
        prefix = f"{key}." if key else ""
        return {name: mapped(change, item, f"{prefix}{name}") for name, item in value.items()}
    if isinstance(value, list):
        return [mapped(change, item, key) for item in value]
    return change(key, value)


@contextmanager
def explaining_interpolations(key: str | None = None) -> Iterator[None]:
    """Turns OmegaConf's errors into one message, on the given key or else on the one that OmegaConf names."""
    try:
        yield
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0].rpartition("interpolation: ")[2]
        raise UsageError(
            f"{key or error.full_key}: {cause}. Set what it refers to, or write a literal ${{ as \\${{."
        ) from error


def _admitted(key: str, value: object) -> object:
    if value == "???":
        raise UsageError(f"{key} has no value. Give it one, as in {key}=...")
    if _is_secret(key, value):
        secrets.remember(str(value))
    elif isinstance(value, str):
        secrets.remember_password(value)
    return value


def _is_secret(key: str, value: object) -> bool:
    if isinstance(value, str):
        return secrets.is_secret_key(key) and "${" not in value
    return type(value) in (int, float) and key.lower().endswith("password")


def _resolved(written: Config | list[Any], node: Any, variables: list[str]) -> tuple[Any, Any]:
    """The real and the recorded form. The resolver adds to `variables` each one that it reads."""
    real: Any = written.copy()
    recorded: Any = written.copy()
    for place, item in written.items() if isinstance(written, dict) else enumerate(written):
        if isinstance(item, dict | list):
            real[place], recorded[place] = _resolved(item, node[place], variables)
        elif isinstance(item, str) and "${" in item:
            variables.clear()
            value = node[place]
            if isinstance(value, Container):
                value = OmegaConf.to_container(value, resolve=True)
            real[place] = value
            if not variables and not _holds_password(value):
                recorded[place] = mapped(lambda _, one: escaped(one) if isinstance(one, str) else one, value)
    return real, recorded


def _holds_password(value: object) -> bool:
    passwords = [secret for secret, shown_as in secrets.known().items() if shown_as == secrets.MASK]
    text = str(value)
    return text in passwords or secrets.redacted(text).count(secrets.MASK) > text.count(secrets.MASK)


def _hide_file_names(real: Config, recorded: Config) -> None:
    """A file that the environment names is known by that variable, and not by its own name."""
    dataset, public = real.get("dataset"), recorded.get("dataset")
    if not isinstance(dataset, dict) or not isinstance(public, dict):
        return
    for key in ("path", "test_path"):
        path, written = dataset.get(key), public.get(key)
        if not isinstance(path, str) or not isinstance(written, str) or written == escaped(path):
            continue
        file = PurePath(path)
        variables = re.findall(r"oc\.env:\s*['\"]?(\w+)", written)
        is_default = bool(variables) and not any(name in os.environ for name in variables)
        if is_default or re.split(r"[/\\]", written.rstrip("/\\"))[-1] == file.name:
            continue
        secrets.remember(file.name, written)
        if "." in file.stem:  # the file inside a compressed one
            secrets.remember(file.stem, written)
        if key == "path" and dataset.get("source") == "file" and dataset.get("name") is None:
            dataset["name"] = public["name"] = variables[-1] if variables else "data"
