"""Refuses each of Hydra's own keys that would have no effect. docs/hydra.md says what the others do."""

from collections.abc import Sequence
from dataclasses import fields

from hydra import conf

from prexp.config import keys
from prexp.config.keys import Config
from prexp.core.errors import UsageError, suggestion

_FILLED_IN = ("job.id", "job.num", "job.override_dirname", "job.config_name", "runtime", "overrides")
_FOR_SWEEPS = ("hydra.sweep.subdir", "hydra.sweeper.params")
_SHAPES = {
    "": conf.HydraConf,
    "run": conf.RunDir,
    "sweep": conf.SweepDir,
    "job": conf.JobConf,
    "help": conf.HelpConf,
    "hydra_help": conf.HydraHelpConf,
}
_ENGINE_KEYS = {"local": ["engine"], "dask": ["engine", "address"]}


def is_for_hydra(override: str) -> bool:
    """Whether it sets one of Hydra's own keys or groups."""
    return override.lstrip("+~").startswith(("hydra.", "hydra/"))


def uses_hydras_launcher(hydra: Config) -> bool:
    """As opposed to one of prexp's own engines."""
    return "engine" not in hydra["launcher"]


def check(hydra: Config, overrides: Sequence[str], multirun: bool) -> None:
    """`hydra` is the composed node, and `overrides` are those that were typed for it."""
    _check_names(hydra)
    _check_typed(hydra, overrides, multirun)
    _check_launcher(hydra)
    for key in ("job.id", "job.num", "runtime.output_dir"):
        if keys.value_at(hydra, key) != "???":
            raise _filled_in(key)
    if hydra["job"]["chdir"]:
        raise UsageError(
            "hydra.job.chdir: jobs share their workers, and so one working directory. "
            "Remove it, and give a part its folder as ${hydra:runtime.output_dir}."
        )
    if keys.value_at(hydra, "job_logging.root") is not None:
        raise UsageError(
            "hydra.job_logging: jobs share their workers, so they have no logs of their own. "
            "Choose hydra/job_logging=none. A job's warnings are in its record."
        )
    if not str(hydra["sweeper"].get("_target_")).endswith("BasicSweeper"):
        raise UsageError("prexp has its own sweeper. Remove hydra/sweeper, and tune with selection=nested.")
    for key, value in hydra["sweeper"].items():
        if key not in ("_target_", "params") and value is not None:
            raise UsageError(f"hydra.sweeper.{key}: prexp plans all the jobs of a sweep at once. Remove it.")
    for group, cure in (("output", "hydra.run.dir and hydra.sweep.dir"), ("help", "hydra.help.template")):
        if hydra["runtime"]["choices"].get(f"hydra/{group}") != "default":
            raise UsageError(f"hydra/{group}: prexp's own settings take this group's place. Set {cure}.")


def _filled_in(key: str) -> UsageError:
    return UsageError(f"hydra.{key} is filled in for each job. Remove it, or read it as ${{hydra:{key}}}.")


def _check_names(hydra: Config) -> None:
    for owner, shape in _SHAPES.items():
        valid = [field.name for field in fields(shape) if field.name != "defaults"]
        node = (hydra.get(owner) or {}) if owner else hydra
        prefix = f"hydra.{owner}." if owner else "hydra."
        for name in node:
            if name not in valid and node[name] != {}:  # Hydra's group `env` leaves an empty node
                raise UsageError(f"{prefix}{name}: there is no such key. {suggestion(name, valid)}")
        for name in valid:
            if name not in node:
                raise UsageError(f"{prefix}{name} cannot be deleted. Give it another value instead.")


def _check_typed(hydra: Config, overrides: Sequence[str], multirun: bool) -> None:
    """A config file may hold keys for runs and for sweeps alike, but what is typed is meant for this one."""
    for override in overrides:
        key, _, value = override.lstrip("+~").partition("=")
        name = key.removeprefix("hydra.")
        if any(f"{name}.".startswith(f"{filled}.") for filled in _FILLED_IN):
            raise _filled_in(name)
        is_for_launcher = key.startswith(("hydra/launcher", "hydra.launcher")) and uses_hydras_launcher(hydra)
        if not multirun and (key.startswith(_FOR_SWEEPS) or is_for_launcher):
            raise UsageError(f"{key} is for sweeps. Add -m, or remove it.")
        if multirun and key == "hydra.mode" and value == "RUN":
            raise UsageError("hydra.mode=RUN asks for one run, and this is a sweep. Remove it, or -m.")


def _check_launcher(hydra: Config) -> None:
    if uses_hydras_launcher(hydra):
        return
    launcher = hydra["launcher"]
    engine = str(launcher["engine"])
    if engine not in _ENGINE_KEYS:
        raise UsageError(f"hydra.launcher.engine: there is no '{engine}'. {suggestion(engine, _ENGINE_KEYS)}")
    for key in launcher:
        if key not in _ENGINE_KEYS[engine]:
            raise UsageError(
                f"hydra.launcher.{key}: this launcher has no such key. "
                "Set workers= for the number of processes, or choose another hydra/launcher."
            )
    if engine == "dask" and launcher.get("address", "???") == "???":
        raise UsageError(
            "hydra/launcher=dask needs its scheduler. Add hydra.launcher.address=tcp://HOST:8786"
        )
    if engine == "dask" and hydra["job"]["env_set"]:
        raise UsageError(
            "hydra.job.env_set and env_copy: a Dask cluster's workers are already running. "
            "Set the variables where you start them."
        )
