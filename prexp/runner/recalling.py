"""A stored job, planned again from its record and not from today's conf/."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

from joblib import cpu_count

from prexp.config import keys
from prexp.config.building import is_trusted, targets_in
from prexp.config.overrides import parse
from prexp.config.specs import Spec
from prexp.core.errors import JobError, PrexpError, UsageError, listing, reason
from prexp.runner.containment import contained
from prexp.runner.plan import Plan
from prexp.runner.schedule import batches
from prexp.runner.stores import mended_store
from prexp.store.outputs import Outputs, StoredJob
from prexp.tasks.predictor import Predictor
from prexp.tracking.lookup import find_jobs

_PATHS = ("path", "test_path")


def named_jobs(name: str, overrides: Sequence[str]) -> list[StoredJob]:
    store = mended_store([text for text in overrides if text.startswith("tracking")])
    jobs = find_jobs(name, Outputs.here(), store)
    if finished := [job for job in jobs if job.record.status == "FINISHED"]:
        return finished
    raise UsageError(
        f"'{name}' has no results, as it failed: {jobs[0].record.error} Name a run that finished."
    )


def recalled(job: StoredJob, overrides: Sequence[str], trust: bool) -> Spec:
    record, config = job.record, deepcopy(job.record.config)
    # A relative path is from the study's folder, wherever that now is.
    study = next(
        (folder.parent for folder in job.folder.resolve().parents if folder.name == "outputs"), Path.cwd()
    )
    for key in _PATHS:
        if (
            (path := config["dataset"].get(key))
            and "${" not in path
            and study != Path.cwd()
            and (study / path).exists()
        ):
            config["dataset"][key] = str(study / path)
    config["tracking"] = {"backend": "none"}
    for override in (
        parse(text, False, lambda _: []) for text in overrides if not text.startswith("tracking")
    ):
        if override.key not in ("workers", *(f"dataset.{key}" for key in _PATHS)):
            raise UsageError(
                f"{override.key} is fixed by the record. "
                "Only dataset.path, dataset.test_path, workers and tracking.uri can be given."
            )
        keys.assign(config, override.key, override.values[0])
    spec = Spec.of(config, record.choices, record.varied, record.candidates)
    configs = [one.model_dump() for one in (spec.config, *(candidate for _, candidate in spec.grid))]
    if not trust and (
        foreign := [target for target in dict.fromkeys(targets_in(configs)) if not is_trusted(target)]
    ):
        raise UsageError(
            f"The record names code outside prexp and scikit-learn: {listing(foreign)}. "
            "If you trust it, and whoever made the record, add --trust."
        )
    for key in _PATHS:
        if (path := getattr(spec.config.dataset, key, None)) and not Path(path).expanduser().exists():
            raise UsageError(f"The run's data is no longer at {path}. Add dataset.{key}=WHERE_IT_IS_NOW.")
    return spec


def planned(name: str, overrides: Sequence[str], trust: bool) -> tuple[StoredJob, Spec, Plan]:
    """The one job that the name means, on the data that it was measured on."""
    job, *others = named_jobs(name, overrides)
    if others:
        examples = listing((f"{one.record.id[:8]} ({one.record.name})" for one in (job, *others)), 5)
        raise UsageError(f"'{name}' is a sweep of {len(others) + 1} jobs. Name one of them: {examples}.")
    spec = recalled(job, overrides, trust)
    plan = Plan.of([spec], job.record.sweep)
    if plan.records[0].data.digest != job.record.data.digest:
        raise UsageError(
            "The data has changed since this run, so its figures would not describe the model. "
            "Run the job again, or add dataset.path= to name the data as it was."
        )
    return job, spec, plan


def fitted(plan: Plan) -> Predictor:
    with contained(cpu_count() if batches(plan.jobs, [0], 1)[0].uses_threads else 1):
        try:
            return Predictor(plan.jobs[0])
        except PrexpError:
            raise
        except Exception as error:
            raise JobError(f"The fit on all the data failed. {reason(error)}") from error
