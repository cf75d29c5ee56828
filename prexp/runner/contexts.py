"""The planning of a job's context."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from prexp.context import make_context
from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.core.record import JobRecord
from prexp.fitting.recipe import Recipe
from prexp.fitting.task import Task
from prexp.runner.resampling import Resampling

MOST_SCORED_AROUND = 20_000_000  # rows, over all the splits
_FILES = "context.path"


def with_contexts(drafts: Sequence[Recipe], configs: Sequence[schema.JobConfig], task: Task) -> list[Recipe]:
    recipes = []
    for draft, config in zip(drafts, configs, strict=True):
        if config.context.method != "none":
            if not task.supervised:
                raise UsageError(f"context={config.context.method} is for classifiers. Remove it.")
            key = ("context", task.dataset.digest, config.context)
            draft = replace(
                draft, context=task.memo.get(key, partial(make_context, config.context, task.dataset))
            )
        recipes.append(draft)
    return recipes


def notes(recipes: Sequence[Recipe]) -> list[str]:
    return list(dict.fromkeys(recipe.context.note for recipe in recipes if recipe.context))


def versions(recipes: Sequence[Recipe]) -> dict[str, str]:
    """A lexicon decides results as a library does, so the record keeps its digest among their versions."""
    digests = dict.fromkeys(
        one.context.file_digest for one in recipes if one.context and one.context.file_digest
    )
    return {_FILES: " ".join(digests)} if digests else {}


def check_unchanged(before: JobRecord, now: JobRecord) -> None:
    if before.versions.get(_FILES) != now.versions.get(_FILES):
        raise UsageError(
            "The lexicon has changed since this run, so its figures would not describe the model. "
            "Run the job again, or add context.path= to name the lexicon as it was."
        )


def check_size(task: Task, resampling: Resampling) -> None:
    """Each split scores the whole of every group that it tests."""
    if task.dataset.inputs.positions is None:
        return
    groups = task.layout.groups
    sizes = np.bincount(groups)
    rows = sum(int(sizes[np.unique(groups[split.test])].sum()) for split in resampling.splits)
    if (around := rows - resampling.test_rows) > MOST_SCORED_AROUND:
        raise UsageError(
            f"With dataset.position, these splits would score {around:,} rows around their "
            f"test rows, past the limit of {MOST_SCORED_AROUND:,}. Use fewer splits, or splitter=holdout."
        )
