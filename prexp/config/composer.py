"""Hydra's composition of config groups. All use of Hydra's internals is here and in `yaml_source`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import _locate as locate
from hydra._internal.utils import get_args_parser
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

import prexp
from prexp.config.yaml_source import YamlSource
from prexp.core.errors import UsageError, suggestion

__all__ = ["Composed", "Composer", "get_args_parser", "locate", "packaged_conf"]
INNER_SPLITTER = "selection.splitter"


def packaged_conf() -> Path:
    """Inside the package in a wheel, and beside it in a clone."""
    package = Path(prexp.__file__).parent
    return package / "conf" if (package / "conf").is_dir() else package.parent / "conf"


@dataclass(frozen=True)
class Composed:
    config: dict[str, Any]  # with no interpolation resolved
    choices: dict[str, str]
    whole: DictConfig


class _Loader(ConfigLoaderImpl):
    def get_group_options(
        self, group_name: str, results_filter: Any = ObjectType.CONFIG, *_: Any, **__: Any
    ) -> list[str]:
        # Hydra's own copies the whole repository for each question, which makes --help take a second.
        return self.repository.get_group_options(group_name, results_filter)


class Composer:
    """Composes once for each choice of groups, since that takes far longer than a small job."""

    def __init__(self, config_dirs: Sequence[str] = (), config_name: str | None = None) -> None:
        self.config_name = config_name or "config"
        self.hydra_overrides: list[str] = []
        folders = [Path(folder).expanduser().resolve() for folder in config_dirs]
        for folder in folders:
            if not folder.is_dir():
                raise UsageError(f"There is no config folder {folder}. Check the path.")
        folders += [folder for folder in (Path.cwd() / "conf",) if folder.is_dir()]
        search_path = ConfigSearchPathImpl()
        search_path.append("hydra", "pkg://hydra.conf")
        for folder in dict.fromkeys([*folders, packaged_conf()]):
            search_path.append("main", f"{YamlSource.scheme()}://{folder}")
        search_path.append("schema", "structured://")
        setup_globals()
        Plugins.instance().register(YamlSource)
        self._loader = _Loader(search_path)
        self._composed: dict[Any, Composed] = {}

    @cached_property
    def groups(self) -> list[str]:
        return [
            group
            for group in self._loader.list_groups("")
            if group != "hydra" and not group.startswith((".", "_"))
        ]

    def is_group(self, key: str) -> bool:
        return key == INNER_SPLITTER or key.partition("@")[0] in self.groups

    def options(self, group: str) -> list[str]:
        return self._loader.get_group_options(
            "splitter" if group == INNER_SPLITTER else group.partition("@")[0]
        )

    def compose(self, groups: Mapping[str, Any]) -> Composed:
        key = tuple(sorted((group, repr(option)) for group, option in groups.items()))
        if key not in self._composed:
            whole = self._load([self._choice(group, option) for group, option in groups.items()])
            config = {str(name): _plain(whole._get_node(name)) for name in whole if name != "hydra"}
            choices = {
                name.rpartition("@")[2]: option
                for name, option in whole.hydra.runtime.choices.items()
                if option is not None and not name.startswith("hydra/")
            }
            self._composed[key] = Composed(config, choices, whole)
        return self._composed[key]

    def _choice(self, group: str, option: Any) -> str:
        name = None if option is None else str(option).removesuffix(".yaml").removesuffix(".yml")
        elsewhere = "/" in str(name) or any("hydra.searchpath" in text for text in self.hydra_overrides)
        if name is not None and not elsewhere and name not in self.options(group):
            hint = (
                f" For a file, write dataset=file dataset.path={name}"
                if group == "dataset" and "." in name
                else ""
            )
            raise UsageError(f"{group} has no option '{name}'. {suggestion(name, self.options(group))}{hint}")
        key = f"splitter@{group}" if group == INNER_SPLITTER else group
        return f"{key}=null" if name is None else f"{key}={quoted(name)}"

    def _load(self, overrides: list[str]) -> DictConfig:
        try:
            with _version_base():
                return self._loader.load_configuration(
                    self.config_name, overrides + self.hydra_overrides, RunMode.RUN
                )
        except MissingConfigException as error:
            near = (
                suggestion(str(error.missing_cfg_file).rpartition("/")[2], error.options)
                if error.options
                else ""
            )
            raise UsageError(
                f"There is no config '{error.missing_cfg_file}'. {near or 'Check its name and folder.'}"
            ) from error
        except (HydraException, ValueError) as error:
            if isinstance(error, UsageError):
                raise
            if INNER_SPLITTER in str(error):
                raise UsageError(
                    f"{INNER_SPLITTER} is for nested selection. Add selection=nested."
                ) from error
            raise UsageError(f"The config cannot be composed: {str(error) or error.__cause__}") from error

    def inform(self, args: Any, groups: Mapping[str, Any]) -> None:
        """Hydra's own answer to --help, --hydra-help, --info or --shell-completion."""
        if groups or self.hydra_overrides:
            self.compose(groups)  # for its messages
        args.overrides = (
            args.overrides
            if args.shell_completion
            else [*(self._choice(*one) for one in groups.items()), *self.hydra_overrides]
        )
        with _version_base():
            hydra = Hydra("prexp", self._loader)
            if args.help or args.hydra_help:
                (hydra.app_help if args.help else hydra.hydra_help)(self.config_name, get_args_parser(), args)
            elif args.info:
                hydra.show_info(args.info, self.config_name, args.overrides)
            else:
                hydra.shell_completion(self.config_name, args.overrides)

    def launch(
        self, composed: Composed, folder: Path, function: Callable[[int], None], numbers: Sequence[int]
    ) -> None:
        """Has the launcher that the user chose call the function with each number."""
        from hydra._internal.callbacks import Callbacks
        from hydra.types import HydraContext

        # A launcher may write its config to disk, so it gets none of the job's keys, which may hold secrets.
        master = OmegaConf.masked_copy(composed.whole, ["hydra"])
        master.hydra.sweep.dir = str(folder).replace("${", "\\${")
        master.hydra.overrides.task = []
        master.hydra.overrides.hydra.append(f"hydra.sweep.dir={quoted(str(folder))}")
        try:
            with _version_base():
                context = HydraContext(self._loader, Callbacks(master))
                launcher = Plugins.instance().instantiate_launcher(
                    hydra_context=context, task_function=lambda config: function(config.seed), config=master
                )
                for returned in launcher.launch([[f"seed={number}"] for number in numbers], 0):
                    _ = returned.return_value
        except HydraException as error:
            raise UsageError(f"hydra/launcher: {error}") from error


def quoted(text: str) -> str:
    from hydra.core.override_parser.types import Quote, QuotedString

    return QuotedString(text, Quote.single).with_quotes()


def _plain(node: Any) -> Any:
    return OmegaConf.to_container(node) if OmegaConf.is_config(node) else node._value()


@contextmanager
def _version_base() -> Iterator[None]:
    """Hydra keeps this in a global, which a program that calls prexp may have set for itself."""
    holder = version.VersionBase.instance()
    before = holder.version_base
    version.setbase("1.3")
    try:
        yield
    finally:
        holder.version_base = before
