"""Hydra's composition of config groups."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

import prexp
from prexp.config import own_parts
from prexp.config.hydra_internals import Hydra, Layer, Loader, get_args_parser, hydra_globals
from prexp.config.keys import OWN_SPACE, WITH_SPACE, Config
from prexp.config.yaml_source import YamlSource
from prexp.core import schema
from prexp.core.errors import UsageError, suggestion
from prexp.core.record import flattened
from prexp.core.settings import shown

__all__ = ["Choice", "Composed", "Composer", "get_args_parser", "packaged_conf", "quoted"]
INNER_SPLITTER = "selection.splitter"


def packaged_conf() -> Path:
    """Inside the package in a wheel, and beside it in a clone."""
    package = Path(prexp.__file__).parent
    return package / "conf" if (package / "conf").is_dir() else package.parent / "conf"


def quoted(text: str) -> str:
    """The text as the value of an override."""
    return QuotedString(text, Quote.single).with_quotes()


class Choice(NamedTuple):
    """What an override says of a config group: an option, a list of them, or None."""

    option: object
    prefix: str = ""


@dataclass(frozen=True)
class Composed:
    """The config for one choice of groups, with no interpolation resolved."""

    config: Config
    choices: dict[str, str]
    hydra: Config
    hydra_node: DictConfig  # the same, typed as Hydra's own code wants it
    # For each section whose option a file has replaced by a `_target_`: that file.
    replaced_by: dict[str, str]
    fixed: frozenset[str]  # the learners' keys that a file sets after the one that has their `_space_`


class Composer:
    """Composes once for each choice of groups, since that takes far longer than a small job."""

    def __init__(self, config_dirs: Sequence[str] = (), config_name: str | None = None) -> None:
        self.config_name = config_name or "config"
        self.hydra_overrides: list[str] = []
        folders = [Path(folder).expanduser().resolve() for folder in config_dirs]
        for folder in folders:
            if not folder.is_dir():
                raise UsageError(f"There is no config folder {folder}. Check the path.")
        if (Path.cwd() / "conf").is_dir():
            folders.append(Path.cwd() / "conf")
        folders.append(packaged_conf())
        sources = [("main", f"{YamlSource.scheme()}://{folder}") for folder in dict.fromkeys(folders)]
        with hydra_globals():
            Plugins.instance().register(YamlSource)
            self._loader = Loader([("hydra", "pkg://hydra.conf"), *sources, ("schema", "structured://")])
        self._composed: dict[str, Composed] = {}

    @cached_property
    def groups(self) -> list[str]:
        """The config groups, but for Hydra's own."""
        found = self._loader.list_groups("")
        return [group for group in found if group != "hydra" and not group.startswith((".", "_"))]

    def is_group(self, key: str) -> bool:
        """Whether an override's key names a config group, with or without a package."""
        return key == INNER_SPLITTER or key.partition("@")[0].partition("/")[0] in self.groups

    def options(self, group: str) -> list[str]:
        """The names that the group can be set to."""
        folder = "splitter" if group == INNER_SPLITTER else group.partition("@")[0]
        return self._loader.get_group_options(folder)

    def compose(self, groups: Mapping[str, Choice]) -> Composed:
        """The result is shared, and must not be changed."""
        key = repr((groups, self.hydra_overrides))
        if key not in self._composed:
            with hydra_globals():
                self._composed[key] = self._compose(groups)
        return self._composed[key]

    def inform(self, args: Namespace, groups: Mapping[str, Choice]) -> None:
        """Prints Hydra's own answer to --help, --hydra-help, --info or --shell-completion."""
        if groups or self.hydra_overrides:
            self.compose(groups)  # for its messages
        if not args.shell_completion:
            args.overrides = self._overrides(groups)
        with hydra_globals():
            hydra = Hydra("prexp", self._loader)
            if args.help:
                hydra.app_help(self.config_name, get_args_parser(), args)
            elif args.hydra_help:
                hydra.hydra_help(self.config_name, get_args_parser(), args)
            elif args.info:
                hydra.show_info(args.info, self.config_name, args.overrides)
            else:
                hydra.shell_completion(self.config_name, args.overrides)

    def _compose(self, groups: Mapping[str, Choice]) -> Composed:
        self._loader.layers.clear()
        whole = self._load(self._overrides(groups))
        config: Any = OmegaConf.to_container(whole)
        hydra = config.pop("hydra")
        if not any(section in config for section in ("splitter", "tracking")):
            raise UsageError(
                f"The primary config '{self.config_name}' is not one of prexp's, as it has no splitter. "
                "If conf/config.yaml belongs to another program, rename it or run prexp in another folder."
            )
        choices = {
            group.rpartition("@")[2]: shown(option)
            for group, option in hydra["runtime"]["choices"].items()
            if option is not None and not group.startswith("hydra/")
        }
        replaced_by = own_parts.drop_replaced_options(config, choices, self._loader.layers)
        return Composed(
            config, choices, hydra, whole.hydra, replaced_by, _set_after_space(self._loader.layers)
        )

    def _overrides(self, groups: Mapping[str, Choice]) -> list[str]:
        return [*(self._override(group, choice) for group, choice in groups.items()), *self.hydra_overrides]

    def _override(self, group: str, choice: Choice) -> str:
        key = f"splitter@{group}" if group == INNER_SPLITTER else group
        if choice.option is None:
            return f"~{key}"
        if isinstance(choice.option, list):
            value = f"[{','.join(self._option(group, option) for option in choice.option)}]"
        else:
            value = self._option(group, choice.option)
        # prexp's own groups are in the defaults list already, and Hydra would refuse to add them again.
        is_listed = group in ("experiment", INNER_SPLITTER, *schema.JobConfig.model_fields)
        prefix = "" if is_listed and choice.prefix != "~" else choice.prefix
        return f"{prefix}{key}={value}"

    def _option(self, group: str, option: object) -> str:
        name = str(option).removesuffix(".yaml").removesuffix(".yml")
        may_be_elsewhere = "/" in name or any("hydra.searchpath" in text for text in self.hydra_overrides)
        if not may_be_elsewhere and name not in self.options(group):
            message = f"{group} has no option '{name}'. {suggestion(name, self.options(group))}"
            if group == "dataset" and "." in name:
                message += f" For a file, write dataset=file dataset.path={name}"
            raise UsageError(message)
        return quoted(name)

    def _load(self, overrides: list[str]) -> DictConfig:
        try:
            return self._loader.load_configuration(self.config_name, overrides, RunMode.RUN)
        except UsageError:
            raise
        except MissingConfigException as error:
            cure = "Check its name and folder."
            if error.options:
                cure = suggestion(str(error.missing_cfg_file).rpartition("/")[2], error.options)
            raise UsageError(f"There is no config '{error.missing_cfg_file}'. {cure}") from error
        except KeyError as error:
            raise UsageError(f"hydra.job.env_copy names the variable {error}, which is not set.") from error
        except (HydraException, ValueError) as error:
            if INNER_SPLITTER in str(error):
                message = f"{INNER_SPLITTER} is for nested selection. Add selection=nested."
            else:
                message = f"The config cannot be composed: {str(error) or error.__cause__}"
            raise UsageError(message) from error


def _set_after_space(layers: Sequence[Layer]) -> frozenset[str]:
    found: set[str] = set()
    for group in WITH_SPACE:
        later: set[str] = set()
        for layer in layers:
            if isinstance(section := layer.config.get(group), dict):
                own = set(flattened(section, f"{group}."))
                later = set() if OWN_SPACE in section else later | own
        found |= later
    return frozenset(found)
