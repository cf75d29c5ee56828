"""A stored job, planned again from its record and not from today's conf/."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

from prexp.config import keys
from prexp.config.building import is_trusted, targets_in
from prexp.config.overrides import parse
from prexp.config.specs import Spec
from prexp.core.errors import UsageError, listing
from prexp.core.memo import Memo
from prexp.runner import contexts
from prexp.runner.caching import cache_of
from prexp.runner.pinning import move_model
from prexp.runner.plan import Plan
from prexp.runner.stores import mended_store
from prexp.store.outputs import Outputs, StoredJob
from prexp.tracking.lookup import find_jobs

_PATHS = ("path", "test_path")
_OPEN_KEYS = (
    "dataset.path",
    "dataset.test_path",
    "context.path",
    "preprocess.model",
    "workers",
    "timeout",
    "memory_limit",
    "cache",
)


def named_jobs(name: str, overrides: Sequence[str]) -> list[StoredJob]:
    store = mended_store([text for text in overrides if text.startswith("tracking")])
    jobs = find_jobs(name, Outputs.here(), store)
    if finished := [job for job in jobs if job.record.status == "FINISHED"]:
        return finished
    raise UsageError(
        f"'{name}' has no results, as it failed: {jobs[0].record.error} Name a run that finished."
    )


def recalled(job: StoredJob, overrides: Sequence[str], trust: bool) -> Spec:
    record, config, candidates = job.record, deepcopy(job.record.config), deepcopy(job.record.candidates)
    if record.objects:
        raise UsageError(
            f"'{record.name}' cannot be rebuilt from its record: {listing(record.objects)} came from Python, "
            "as objects. Run the program that made it again, or define them in a module and run that."
        )
    _anchor_paths(config["dataset"], _PATHS, job.folder)
    for one in (config, *(candidate.config for candidate in candidates)):
        _anchor_paths(one.get("context", {}), ["path"], job.folder)
        if one["preprocess"].get("embed"):
            _anchor_paths(one["preprocess"], ["model"], job.folder)
    config["tracking"] = {"backend": "none"}
    for text in overrides:
        if text.startswith("tracking"):
            continue
        override = parse(text, False, lambda _: [])
        if override.key not in _OPEN_KEYS:
            raise UsageError(
                f"{override.key} is fixed by the record. "
                f"Only {listing(_OPEN_KEYS)} and tracking.uri can be given."
            )
        keys.assign(config, override.key, override.values[0])
        if override.key == "preprocess.model":
            move_model(config, candidates)
    spec = Spec.of(config, record.choices, record.varied, candidates)
    configs = [one.model_dump() for one in (spec.config, *(candidate for _, candidate in spec.grid))]
    foreign = (
        [] if trust else [target for target in dict.fromkeys(targets_in(configs)) if not is_trusted(target)]
    )
    if foreign:
        raise UsageError(
            f"The record names code outside prexp and the libraries that it knows: {listing(foreign)}. "
            "If you trust it, and whoever made the record, add --trust."
        )
    for key in _PATHS:
        if (path := getattr(spec.config.dataset, key, None)) and not Path(path).expanduser().exists():
            raise UsageError(f"The run's data is no longer at {path}. Add dataset.{key}=WHERE_IT_IS_NOW.")
    return spec


def _anchor_paths(section: dict[str, object], names: Sequence[str], folder: Path) -> None:
    """A relative path is from the study's folder, wherever that now is."""
    study = next((one.parent for one in folder.resolve().parents if one.name == "outputs"), Path.cwd())
    if study == Path.cwd():
        return
    for key in names:
        path = section.get(key)
        if isinstance(path, str) and "${" not in path and (study / path).exists():
            section[key] = str(study / path)


def planned(name: str, overrides: Sequence[str], trust: bool) -> tuple[StoredJob, Spec, Plan]:
    """The one job that the name means, on the data that it was measured on."""
    job, *others = named_jobs(name, overrides)
    if others:
        examples = listing((f"{one.record.id[:8]} ({one.record.name})" for one in (job, *others)), 5)
        raise UsageError(f"'{name}' is a sweep of {len(others) + 1} jobs. Name one of them: {examples}.")
    spec = recalled(job, overrides, trust)
    plan = Plan.of([spec], job.record.sweep, Memo(disk=cache_of([spec.config], Outputs.here())))
    if plan.records[0].data.digest != job.record.data.digest:
        raise UsageError(
            "The data has changed since this run, so its figures would not describe the model. "
            "Run the job again, or add dataset.path= to name the data as it was."
        )
    contexts.check_unchanged(job.record, plan.records[0])
    return job, spec, plan
