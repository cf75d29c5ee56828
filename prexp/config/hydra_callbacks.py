"""Calls the user's `hydra.callbacks`, and writes what `hydra.output_subdir` asks for."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobReturn, JobStatus, configure_log
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from prexp.config.building import Builder
from prexp.config.hydra_internals import hydra_globals
from prexp.config.hydra_jobs import HydraJob
from prexp.config.keys import Config
from prexp.core.errors import JobError, UsageError, reason
from prexp.core.record import JobRecord
from prexp.core.secrets import redacted


class Callbacks:
    """`recorded` is each job's config with no secret in it, since a callback may write it anywhere."""

    def __init__(self, jobs: Sequence[HydraJob], recorded: Sequence[Config]) -> None:
        self._jobs = jobs
        self._recorded = recorded
        self._whole = jobs[0].whole or jobs[0]
        self._kind = "multirun" if self._whole.occasion.multirun else "run"
        self._last_return: JobReturn | None = None
        configs = jobs[0].setting("callbacks") or {}
        self._callbacks = [_made(config, name) for name, config in configs.items() if config is not None]

    def __bool__(self) -> bool:
        return bool(self._callbacks)

    @property
    def prepare_jobs(self) -> bool:
        """Whether any of them acts when a job starts, and so counts on that job being the next to run."""
        return any(
            getattr(type(one), "on_job_start", Callback.on_job_start) is not Callback.on_job_start
            for one in self._callbacks
        )

    def configure_logging(self, own_process: bool) -> None:
        """As `hydra.hydra_logging` and `hydra.verbose` say."""
        logging, verbose = self._jobs[0].setting("hydra_logging"), self._jobs[0].setting("verbose")
        if logging.get("root") is None and not verbose:
            return
        if not own_process:
            raise UsageError(
                "hydra.hydra_logging and hydra.verbose would change your program's logging. "
                "Remove them, and set it up in Python."
            )
        # With no config, Hydra logs to the terminal.
        settings = OmegaConf.create({"logging": logging if logging.get("root") else None, "verbose": verbose})
        configure_log(settings.logging, settings.verbose)

    def begin(self) -> None:
        """Before any job."""
        if self._callbacks:
            config = self._whole.shown(self._recorded[0])
            self._notify(f"on_{self._kind}_start", config, config_name=config.hydra.job.config_name)

    def end(self) -> None:
        """After the last job, once the summary is written."""
        if self._callbacks:
            config = self._whole.shown(self._recorded[0])
            more = {"job_return": self._last_return} if self._kind == "run" else {}
            self._notify(f"on_{self._kind}_end", config, config_name=config.hydra.job.config_name, **more)

    def begin_job(self, position: int, output_dir: Path, task: Callable[..., object]) -> None:
        """`output_dir` exists where there is any use for it."""
        subdir = self._jobs[position].setting("output_subdir")
        if not self._callbacks and subdir is None:
            return
        config = self._jobs[position].shown(self._recorded[position])
        if subdir is not None:
            _save(config, output_dir / subdir)
        self._notify("on_job_start", config, task_function=task)

    def end_job(self, record: JobRecord) -> None:
        """The job's return value is its metrics, or else its error."""
        if not self._callbacks:
            return
        with hydra_globals():
            config = self._jobs[record.position].shown(self._recorded[record.position])
            returned = JobReturn(
                overrides=list(config.hydra.overrides.task),
                cfg=_task_part(config),
                hydra_cfg=OmegaConf.masked_copy(config, "hydra"),
                working_dir=str(Path.cwd()),
                task_name=config.hydra.job.name,
            )
        if record.status == "FINISHED":
            returned.status = JobStatus.COMPLETED
            returned.return_value = dict(record.metrics)
        else:
            returned.status = JobStatus.FAILED
            returned.return_value = JobError(record.error)
        self._last_return = returned
        self._notify("on_job_end", config, job_return=returned)

    def _notify(self, event: str, config: DictConfig, **arguments: object) -> None:
        """As in Hydra, endings go in reverse order, and a callback's error is only a warning."""
        callbacks = self._callbacks[::-1] if event.endswith("_end") else self._callbacks
        occasion = self._whole.occasion
        with hydra_globals({"now": occasion.moment.strftime, "invocation": lambda: occasion.id}):
            HydraConfig.instance().set_config(config)
            for callback in callbacks:
                try:
                    if hasattr(callback, event):
                        getattr(callback, event)(config=config, **arguments)
                except Exception as error:
                    message = f"The callback {type(callback).__name__}.{event} failed. {reason(error)}"
                    warnings.warn(redacted(message), stacklevel=2)


def _made(config: object, name: str) -> object:
    if not isinstance(config, dict):
        raise UsageError(f"hydra.callbacks.{name} has no _target_. Name your callback's class there.")
    return Builder().estimator(config, f"hydra.callbacks.{name}")


def _task_part(config: DictConfig) -> DictConfig:
    return OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])


def _save(config: DictConfig, folder: Path) -> None:
    files = {
        "config.yaml": _task_part(config),
        "hydra.yaml": OmegaConf.masked_copy(config, "hydra"),
        "overrides.yaml": config.hydra.overrides.task,
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(OmegaConf.to_yaml(content), "utf-8")
