"""Fits a job's model for `predict` and `export`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from joblib import cpu_count

from prexp import datasets
from prexp.core.dataset import Inputs
from prexp.core.digests import derived_seed
from prexp.core.errors import JobError, PrexpError, UsageError, counted
from prexp.core.failure import Failure
from prexp.core.prediction import HELD_OUT
from prexp.core.schema.line_keys import Cutting
from prexp.core.secrets import redacted
from prexp.core.settings import setting_name
from prexp.core.split import Split
from prexp.fitting.cases import Cases
from prexp.fitting.evaluate import fit_model
from prexp.fitting.selection import Selection, chosen_setting
from prexp.fitting.surroundings import fitted_context
from prexp.runner import reaching
from prexp.runner.finishing import calibration_notes
from prexp.runner.jobs import Job
from prexp.runner.resampling import as_trained
from prexp.runner.workers import in_worker
from prexp.tasks.final_model import FinalModel
from prexp.tasks.final_reader import FinalReader


class Answers(NamedTuple):
    table: pa.Table
    about: list[str]
    alerts: list[str]


def decide(job: Job, inputs: Inputs) -> Answers:
    """What the job's final model makes of new rows."""
    return in_worker(_decide, job, inputs, threads=_threads(job))


def save(job: Job, folder: Path) -> list[str]:
    """Saves the job's final model for MLflow, and tells about it."""
    return in_worker(_save, job, folder, threads=_threads(job))


def _threads(job: Job) -> int:
    return cpu_count() if all(one.uses_threads for one in job.recipes[0].candidates) else 1


def _decide(job: Job, inputs: Inputs) -> Answers:
    model = final_model(job)
    with _reported("The model failed on the new data."):
        return Answers(model.answers(inputs), model.about, model.profile.alerts(inputs))


def _save(job: Job, folder: Path) -> list[str]:
    from prexp.tracking.models import save_model

    model = final_model(job)
    example = model.example(job.task.dataset.inputs)
    with _reported("This model cannot be stored, so use prexp predict instead."):
        save_model(model, example, folder, list(map(redacted, model.about)))
    return model.about


@contextmanager
def _reported(opening: str) -> Iterator[None]:
    try:
        yield
    except (PrexpError, OSError):
        raise
    except Exception as error:
        raise JobError(f"{opening} {Failure.of(error).message}") from error


def final_model(job: Job) -> FinalModel:
    """By the procedure that the job has validated, on all the rows that are not set apart as a test."""
    task, dataset, split = job.task, job.task.dataset, _final_split(job)
    with _reported("The final fit failed."):
        model = fit_model(task, split, job.recipes[0])
    about = [_fitted_on(job, split)]
    if isinstance(selection := job.recipes[0], Selection):
        chosen = setting_name(chosen_setting(model.facts))
        about.append(f"Selection chose {chosen}, by {selection.metric.name} on inner splits of those rows.")
    about += calibration_notes(job, [model.facts])
    if learnt := Cases(dataset, job.rule, job.by_group).learnt(model.facts):
        # The model keeps its threshold, and none of the training rows' scores.
        facts = {name: fact for name, fact in model.facts.items() if name != HELD_OUT}
        model = replace(model, facts=facts | learnt)
        about.append(reaching.final_threshold(job, model.facts))
    if context := job.recipes[0].candidates[model.facts.get("choice", 0)].context:
        context = fitted_context(task, task.weighty(split), context)
        about.append(context.note)
    profile = datasets.Profile.of(dataset.inputs.take(split.train), dataset.columns)
    shape = dataset.inputs.image_shape
    parts = (model, type(task), job.rule, dataset.classes, dataset.columns, shape, profile, about)
    if isinstance(source := job.config.dataset, Cutting):
        return FinalReader(
            *parts, context=context, cutting=source.model_dump(include=set(Cutting.model_fields))
        )
    return FinalModel(*parts, job.by_group, context)


def _final_split(job: Job) -> Split:
    task, splitter = job.task, job.resampling.splitter
    if splitter.takes_test_file:
        return job.resampling.splits[0]
    population = task.population(task.usable_rows)
    scope = splitter.final_scope(population)
    train = np.flatnonzero(scope.admits(population.rows))
    if len(train) < len(population.rows) and not population.can_train(train):
        raise UsageError(
            "The latest window has too few rows to train on, or only one class. "
            "Run the job again with a longer splitter.window."
        )
    whole = Split(derived_seed(job.config.seed, 0), train[:0], population.rows[train], scope=scope)
    return as_trained(whole, task, population, splitter, job.config.supervision.hidden)


def _fitted_on(job: Job, split: Split) -> str:
    dataset, rows = job.task.dataset, counted(split.train_size, "row")
    if dataset.lines:
        lines = counted(len(np.unique(job.task.layout.groups[job.task.weighty(split).train])), "line")
        return f"Fitted on the {lines} of {dataset.name} that it may learn from and that were cut rightly."
    if job.resampling.splitter.takes_test_file:
        sentence = f"Fitted on {rows} of the training file of {dataset.name}, as the model that was tested"
    elif split.train_size == len(job.task.usable_rows):
        sentence = f"Fitted on all {rows} of {dataset.name}, in the way that the run has validated"
    elif split.scope.times is not None and not job.config.supervision.hidden:
        sentence = f"Fitted on the latest {rows} of {dataset.name}, in the way that the run has validated"
    else:
        sentence = f"Fitted on {rows} of {dataset.name}, the share with labels that the run has validated"
    if job.config.supervision.method != "supervised":
        sentence += f", and on {counted(len(split.unlabelled), 'unlabelled row')}"
    return f"{sentence}."
