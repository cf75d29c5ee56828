"""What Hydra would know of a job: its number, its overrides, its folder and its variables."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from hydra.core.utils import env_override as job_environment
from hydra.types import RunMode
from omegaconf import Container, DictConfig, OmegaConf, open_dict

from prexp.config import keys
from prexp.config.composer import Composed, quoted
from prexp.config.hydra_internals import hydra_globals
from prexp.config.keys import Config
from prexp.config.resolving import (
    escaped,
    explaining_interpolations,
    mapped,
    read_variable,
    with_text_escaped,
    without_secrets,
)
from prexp.core import secrets
from prexp.core.errors import UsageError

__all__ = ["USUAL_SUBDIR", "HydraJob", "Occasion", "job_environment"]
_USUAL_FOLDER = "outputs/${invocation:}"
USUAL_SUBDIR = "hydra/${hydra.job.num}"
# The beginning of an interpolation that only this invocation can resolve.
_OF_THIS_RUN = re.compile(r"(?<!\\)\$\{\s*(hydra[:.]|now:|invocation:)")
# Stands for `${oc.env:` in a resolved text, where it must be told from a literal `${`.
_VARIABLE = "\0variable:"


@dataclass(frozen=True)
class Occasion:
    """What the jobs of one invocation have in common."""

    id: str
    multirun: bool
    moment: datetime = field(default_factory=datetime.now)


@dataclass(frozen=True)
class HydraJob:
    """One job, or with no number the invocation as a whole."""

    occasion: Occasion
    composed: Composed
    config: Config  # with no interpolation resolved
    choices: dict[str, str]
    overrides: list[str]
    number: int | None = None
    whole: "HydraJob | None" = None  # the invocation, which names the folder

    def setting(self, key: str) -> Any:
        """The value of one of Hydra's keys, such as `job.env_set`."""
        written = keys.value_at(self.composed.hydra, key)
        if "${" not in repr(written):
            return written
        return self._evaluated(f"${{hydra.{key}}}", f"hydra.{key}")

    def variables(self) -> dict[str, str]:
        """What the job's environment must hold."""
        variables = {name: str(value) for name, value in self.setting("job.env_set").items()}
        for name in self.composed.hydra["job"]["env_copy"]:
            secrets.remember_variable(name)
        for name, value in variables.items():
            secrets.remember_password(value)
            if secrets.is_secret_key(name):
                secrets.remember(value)
        return variables

    def folder(self) -> Path | None:
        """The invocation's folder, if the user has named one."""
        key = self._folder_key()
        if keys.value_at(self.composed.hydra, key) == _USUAL_FOLDER:
            return None
        return Path((self.whole or self).setting(key)).expanduser().resolve()

    def subdir(self) -> str:
        """The place of `hydra.runtime.output_dir` in the invocation's folder."""
        if not self.occasion.multirun:
            return ""
        if self.composed.hydra["sweep"]["subdir"] == USUAL_SUBDIR:
            return f"hydra/{self.number}"
        return str(self.setting("sweep.subdir"))

    def bound(self, config: Config) -> Config:
        """With `${hydra:...}` and `${now:...}` filled in, so that the config stands by itself."""
        if not _OF_THIS_RUN.search(repr(config)):
            return config
        return mapped(self._bound_value, config)

    def shown(self, recorded: Config) -> DictConfig:
        """The whole config as a callback gets it: with a `hydra` node, and with no secret."""
        with hydra_globals():
            root = OmegaConf.create(recorded)
            root.hydra = self.composed.hydra_node
            with open_dict(root.hydra):
                for key, value in self._filled_in().items():
                    OmegaConf.update(root.hydra, key, value, merge=False)
                root.hydra.runtime.output_dir = self._output_dir()
                for key in ("run.dir", "sweep.dir"):
                    OmegaConf.update(root.hydra, key, self._folder_text())
                # Plain mappings can also be pickled after a launcher has imported Hydra's plugins anew.
                for key in ("callbacks", "launcher", "sweeper", "job.env_set"):
                    public = self._public(key, keys.value_at(self.composed.hydra, key))
                    OmegaConf.update(root.hydra, key, public, merge=False)
            OmegaConf.set_struct(root, True)
        return root

    def launcher_config(self, folder: Path) -> DictConfig:
        """A launcher may write its config to disk, so it gets none of the job's keys."""
        with hydra_globals():
            root = self.shown({})
            root.hydra.sweep.dir = escaped(str(folder))
            with open_dict(root.hydra):
                root.hydra.launcher = self.composed.hydra_node.launcher
                root.hydra.sweep.subdir = "${position}"
                # prexp sees to these itself, in the same way under every launcher.
                root.hydra.output_subdir = None
                root.hydra.callbacks = {}
                root.hydra.job.env_set = {}
        return root

    def _public(self, key: str, written: Config) -> Config:
        public = without_secrets(written)
        if key == "job.env_set":
            public |= {name: f"${{oc.env:{name}}}" for name in self.composed.hydra["job"]["env_copy"]}
        return public

    def _folder_key(self) -> str:
        """Either key names the folder. Where both do, the one for this kind of invocation wins."""
        own, other = ("sweep.dir", "run.dir") if self.occasion.multirun else ("run.dir", "sweep.dir")
        return other if keys.value_at(self.composed.hydra, own) == _USUAL_FOLDER else own

    def _folder_text(self) -> str:
        """The invocation's folder in full, as a config holds it."""
        whole, key = self.whole or self, self._folder_key()
        text = _as_written(whole._evaluated(f"${{hydra.{key}}}", f"hydra.{key}", public=True))
        real = Path(whole.setting(key))
        if real.is_absolute():
            return str(text)
        return str(Path(escaped(str(Path.cwd()))) / Path(str(text)).expanduser())

    def _output_dir(self) -> str:
        if self.number is None or not self.occasion.multirun:
            return self._folder_text()
        subdir = _as_written(self._evaluated("${hydra.sweep.subdir}", "hydra.sweep.subdir", public=True))
        return f"{self._folder_text()}/{subdir}"

    def _filled_in(self) -> dict[str, object]:
        hydra = self.composed.hydra
        naming = hydra["job"]["config"]["override_dirname"]
        named = [one for one in self.overrides if _key_of(one) not in naming["exclude_keys"]]
        dirname = naming["item_sep"].join(sorted(named)).replace("=", naming["kv_sep"])
        filled: dict[str, object] = {
            "mode": RunMode.MULTIRUN if self.occasion.multirun else RunMode.RUN,
            "job.override_dirname": escaped(dirname),
            "overrides.task": [escaped(one) for one in self.overrides],
            "overrides.hydra": [escaped(secrets.masked_argument(one)) for one in hydra["overrides"]["hydra"]],
            "runtime.cwd": escaped(hydra["runtime"]["cwd"]),
            "runtime.choices": {
                name: self.choices.get(name.rpartition("@")[2]) if "/" not in name else option
                for name, option in hydra["runtime"]["choices"].items()
            },
        }
        if self.number is not None:
            filled |= {"job.num": self.number, "job.id": str(self.number)}
        return filled

    def _bound_value(self, key: str, value: object) -> object:
        if not isinstance(value, str):
            return value
        text, done = value, 0
        while opening := _OF_THIS_RUN.search(text, done):
            start = opening.start()
            end = _end_of_interpolation(text, start)
            found = _as_written(self._evaluated(text[start:end], key, public=True))
            if text[start:end] == value:
                return found
            text = f"{text[:start]}{found}{text[end:]}"
            done = start + len(str(found))
        return text

    def _evaluated(self, interpolation: str, key: str, public: bool = False) -> Any:
        """`public`: a variable of the environment is left as an expression, which `_as_written` completes."""
        hydra = {name: deepcopy(value) for name, value in self.composed.hydra.items() if "help" not in name}
        for name, value in self._filled_in().items():
            keys.put(hydra, name, value)
        hydra["mode"] = hydra["mode"].name
        hydra["runtime"]["output_dir"] = "${output_dir:}"
        if public:
            hydra["job"]["env_set"] = self._public("job.env_set", hydra["job"]["env_set"])
        sections = {**with_text_escaped(without_secrets(self.config)), "hydra": hydra}
        root = {**_reachable(sections, interpolation), "wanted": interpolation}
        with explaining_interpolations(key), self._resolvers(key, public):
            value = OmegaConf.create(mapped(_by_node, root)).wanted
            if isinstance(value, Container):
                return OmegaConf.to_container(value, resolve=True)
            return value

    @contextmanager
    def _resolvers(self, key: str, public: bool) -> Iterator[None]:
        def output_dir() -> object:
            if key in ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir"):
                raise UsageError(f"{key} makes hydra.runtime.output_dir, and so cannot refer to it")
            return replace(self, config={})._evaluated(self._output_dir(), key, public)

        resolvers: dict[str, Callable[..., object]] = {
            "now": self.occasion.moment.strftime,
            "invocation": lambda: self.occasion.id,
            "output_dir": output_dir,
            "oc.env": _as_expression if public else read_variable,
        }
        with hydra_globals(resolvers):
            yield


def _key_of(override: str) -> str:
    return re.split("[=@]", override.lstrip("+~"))[0]


def _reachable(sections: Config, interpolation: str) -> Config:
    """Less what the interpolation cannot refer to, since OmegaConf takes long over each key."""
    direct = re.fullmatch(r"\$\{hydra[:.]([\w.]+)\}", interpolation)
    value = keys.value_at(sections["hydra"], direct[1]) if direct else None
    if direct and value not in (None, "???") and "${" not in repr(value):
        hydra: Config = {}
        keys.put(hydra, direct[1], value)
        return {"hydra": hydra}
    if re.fullmatch(r"\$\{now:[^$]*\}", interpolation):
        return {}
    return sections


def _by_node(_: str, value: object) -> object:
    """Hydra's resolver reads a global, which may be the calling program's."""
    return re.sub(r"(?<!\\)\$\{\s*hydra:\s*", "${hydra.", value) if isinstance(value, str) else value


def _as_expression(*arguments: object) -> str:
    name, *default = arguments
    written = ["null" if one is None else quoted(str(one)) for one in default]
    return f"{_VARIABLE}{','.join([str(name), *written])}}}"


def _as_written(value: object) -> object:
    """A public value as a config holds it, in which only the variables are interpolations."""

    def written(_: str, one: object) -> object:
        return escaped(one).replace(_VARIABLE, "${oc.env:") if isinstance(one, str) else one

    return mapped(written, value)


def _end_of_interpolation(text: str, start: int) -> int:
    depth = 0
    for place in range(start, len(text)):
        if text[place] == "{":
            depth += 1
        elif text[place] == "}":
            depth -= 1
            if depth == 0:
                return place + 1
    return len(text)
