"""What prexp relies on in Hydra and OmegaConf, and what it leaves of the caller's use of them."""

import inspect
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hydra
import pytest
from config_support import QUICK, specs, write
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.singleton import Singleton
from omegaconf import OmegaConf
from omegaconf.basecontainer import BaseContainer

import prexp
from prexp.config import hydra_internals
from prexp.core.errors import UsageError

CHANGED = "Hydra's or OmegaConf's private API has changed. Mend prexp/config/hydra_internals.py."


@pytest.mark.parametrize(
    ("function", "parameters"),
    [
        (ConfigLoaderImpl, "config_search_path"),
        (ConfigLoaderImpl._load_single_config, "self default repo"),
        (ConfigLoaderImpl.get_group_options, "self group_name results_filter config_name overrides"),
        (ConfigLoaderImpl.list_groups, "self parent_name"),
        (ConfigSearchPathImpl.append, "self provider path anchor"),
        (hydra_internals.Hydra, "task_name config_loader"),
        (hydra_internals.Hydra.app_help, "self config_name args_parser args"),
        (hydra_internals.Hydra.hydra_help, "self config_name args_parser args"),
        (hydra_internals.Hydra.show_info, "self info config_name overrides run_mode"),
        (hydra_internals.Hydra.shell_completion, "self config_name overrides"),
    ],
)
def test_private_functions_take_what_they_took(function, parameters):
    assert list(inspect.signature(function).parameters) == parameters.split(), CHANGED


def test_private_tables_and_flags_are_what_they_were():
    assert BaseContainer._resolvers["oc.env"], CHANGED
    assert Singleton._instances[ConfigStore] is ConfigStore.instance(), CHANGED
    assert set(vars(hydra_internals.get_args_parser().parse_args([]))) == {
        *("overrides", "help", "hydra_help", "cfg", "resolve", "package", "run", "multirun", "info"),
        *("shell_completion", "config_path", "config_name", "config_dir", "experimental_rerun"),
    }, CHANGED


def test_one_module_uses_the_private_api_and_one_package_the_libraries():
    for path in Path(prexp.__file__).parent.rglob("*.py"):
        imports = re.findall(r"(?m)^\s*(?:from|import) ((?:hydra|omegaconf)\b.*)", path.read_text("utf-8"))
        assert path.parent.name == "config" or not imports, path
        private = [line for line in imports if re.search(r"[. ]_|basecontainer", line)]
        assert path.name == "hydra_internals.py" or not private, path


def callers_state():
    return (
        dict(BaseContainer._resolvers),
        id(HydraConfig.instance().cfg),
        GlobalHydra.instance().hydra,
        version.getbase(),
        list(sys.path),
        list(ConfigStore.instance().repo.keys() - {"hydra"}),
    )


@pytest.mark.parametrize("launcher", [[], ["hydra/launcher=joblib", "hydra.launcher.n_jobs=1"]])
def test_a_users_own_hydra_program_is_left_as_it_was(study, monkeypatch, launcher):
    write(study / "my_neighbours.py", "from prexp.learners import KNN as Mine\n")
    monkeypatch.setattr(ConfigStore.instance(), "repo", dict(ConfigStore.instance().repo))
    monkeypatch.setattr(
        sys, "argv", ["app", "hydra.job.name=theirs", "hydra/job_logging=none", "hydra/hydra_logging=none"]
    )
    seen = []

    @hydra.main(version_base="1.2", config_path=str(study), config_name="config")
    def program(config):
        OmegaConf.register_new_resolver("now", lambda _: "their time", replace=True)
        before = callers_state()
        own = ["classifier._target_=my_neighbours.Mine", "+tracking.experiment=${hydra:job.name}${now:%Y}"]
        prexp.sweep([*own, *launcher, *QUICK])
        seen.extend([callers_state() == before, config.where, config.when])

    with hydra_internals.hydra_globals():  # so that the other tests do not inherit the program's
        ConfigStore.instance().store("config", {"where": "${hydra:job.name}", "when": "${now:%Y}"})
        program()
    assert seen == [True, "theirs", "their time"]


def test_another_programs_primary_config_is_named(study):
    write(study / "conf/config.yaml", "db: mysql\n")
    with pytest.raises(UsageError, match="belongs to another program"):
        specs()


def test_composing_is_safe_from_threads(study):
    def composed(k):
        asked = [
            f"classifier.k={k}",
            f"hydra.job.name=job{k}",
            "tracking.experiment=${hydra:job.name}-${classifier.k}",
        ]
        return specs(*asked)[0].config.tracking.experiment

    before = callers_state()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(composed, range(1, 9))) == [f"job{k}-{k}" for k in range(1, 9)]
    assert callers_state() == before
