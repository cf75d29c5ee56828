"""Hands jobs to one of Hydra's own launchers."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict

from prexp.config.hydra_internals import hydra_globals
from prexp.config.hydra_jobs import HydraJob
from prexp.core.errors import UsageError


class _PlannedJobs:
    """Stands in for Hydra's config loader. The jobs are planned already, so each needs only its position."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        config = deepcopy(master_config)
        with open_dict(config):
            config.merge_with(OmegaConf.from_dotlist(sweep_overrides))
        return config


def launch(whole: HydraJob, folder: Path, run: Callable[[int], None], positions: Sequence[int]) -> None:
    """Has the launcher call `run` with each position. It keeps its own files in the folder."""
    config = whole.launcher_config(folder)
    loader: Any = _PlannedJobs()
    no_callbacks: Any = Callback()  # `run` calls the user's
    try:
        with hydra_globals():
            launcher = Plugins.instance().instantiate_launcher(
                hydra_context=HydraContext(loader, no_callbacks),
                task_function=partial(_run_at_position, run),
                config=config,
            )
            for returned in launcher.launch([[f"position={position}"] for position in positions], 0):
                _ = returned.return_value  # it raises the job's error
    except HydraException as error:
        raise UsageError(f"hydra/launcher: {error}") from error


def _run_at_position(run: Callable[[int], None], config: DictConfig) -> None:
    run(config.position)
