"""All that prexp uses of Hydra's and OmegaConf's private API. tests/config has a test that pins each use.

Hydra's public `compose` works through one global object, which the calling program may be using, and reads
every folder anew on each call.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import get_args_parser
from hydra.core.config_store import ConfigStore
from hydra.core.default_element import ResultDefault
from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from hydra.core.singleton import Singleton
from hydra.core.utils import setup_globals
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf.basecontainer import BaseContainer

__all__ = ["LOCK", "Hydra", "Layer", "Loader", "get_args_parser", "hydra_globals"]

# Hydra's state is global, and the parsers of both libraries share caches between threads.
LOCK = threading.RLock()
_HYDRAS_RESOLVERS = ("now", "hydra", "python_version")


class Layer(NamedTuple):
    """One file of a composition, with its keys in their final places."""

    path: str
    package: str
    config: dict[str, Any]


class Loader(ConfigLoaderImpl):
    """Composes from the given sources, each a provider and a path. It lists what it merged in `layers`."""

    def __init__(self, sources: Sequence[tuple[str, str]]) -> None:
        search_path = ConfigSearchPathImpl()
        for provider, path in sources:
            search_path.append(provider, path)
        super().__init__(search_path)
        self.layers: list[Layer] = []

    def get_group_options(
        self, group_name: str, results_filter: ObjectType | None = ObjectType.CONFIG, *_: object, **__: object
    ) -> list[str]:
        # Hydra's own copies the whole repository for each question, which makes --help take a second.
        return self.repository.get_group_options(group_name, results_filter)

    def _load_single_config(self, default: ResultDefault, repo: Any) -> ConfigResult:
        loaded = super()._load_single_config(default, repo)
        path = str(default.config_path)
        if not path.startswith("hydra/"):
            config: Any = OmegaConf.to_container(loaded.config)
            self.layers.append(Layer(path, default.package or "", config))
        return loaded


@contextmanager
def hydra_globals(resolvers: Mapping[str, Callable[..., object]] = {}) -> Iterator[None]:
    """Sets Hydra's and OmegaConf's globals as prexp needs them, and then puts back those of the caller."""
    with LOCK:
        # A launcher replaces both of these tables with copies.
        singletons, registered = Singleton._instances, BaseContainer._resolvers
        theirs = {name: registered.get(name) for name in (*_HYDRAS_RESOLVERS, *resolvers)}
        base, job = version.VersionBase.instance(), HydraConfig.instance()
        their_base, their_job = base.version_base, job.cfg
        # Hydra would take the caller's structured config of this name for the schema of prexp's.
        store = ConfigStore.instance().repo
        their_schema = store.pop("config.yaml", None)
        try:
            version.setbase("1.3")
            setup_globals()
            for name, resolver in resolvers.items():
                OmegaConf.register_new_resolver(name, resolver, replace=True)
            yield
        finally:
            Singleton._instances, BaseContainer._resolvers = singletons, registered
            base.version_base, job.cfg = their_base, their_job
            if their_schema is not None:
                store["config.yaml"] = their_schema
            for name, resolver_before in theirs.items():
                if resolver_before is None:
                    registered.pop(name, None)
                else:
                    registered[name] = resolver_before
