"""Estimates the memory and disk that jobs will plainly need, before any is run."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from prexp.core import schema
from prexp.core.dataset import Dataset
from prexp.core.errors import UsageError
from prexp.core.matrices import is_sparse
from prexp.fitting.recipe import Recipe
from prexp.fitting.task import Task
from prexp.learners.adapters import adapter_of
from prexp.runner.resampling import Resampling

GIB = 2**30
# How many copies are alive at once: of the scores while they are ranked, of widened features during a fit.
_COPIES_OF_SCORES, _COPIES_OF_FEATURES = 7, 3


def encoded_width(dataset: Dataset, encoding: schema.Encoding) -> int:
    """The dense columns that numbers and categories come to."""
    levels = [len(column.levels) for column in dataset.columns if column.role == "category"]
    return dataset.inputs.numbers.shape[1] + sum(min(count, encoding.max_levels) for count in levels)


def widest(recipe: Recipe, dataset: Dataset) -> int:
    """The most columns that the features are known to have at any step."""
    width = most = encoded_width(dataset, recipe.encoding)
    for step in recipe.steps:
        adapter = adapter_of(step.prototype)
        if adapter.is_sampler:
            continue
        if (after := adapter.columns_out(width)) is None:
            break
        width, most = after, max(most, after)
    return most


def scores_bytes(dataset: Dataset, rows: int) -> int:
    return 8 * rows * max(1, len(dataset.classes))


def check_memory(config: schema.JobConfig, recipe: Recipe, task: Task, resampling: Resampling) -> None:
    dataset, rows = task.dataset, resampling.smallest.train_size
    tested, classes, columns = resampling.test_rows, len(dataset.classes), widest(recipe, dataset)
    needs = [
        (
            recipe.adapter.bytes_needed(rows, columns, classes),
            f"{recipe.adapter.name} on {rows:,} rows",
            f"Use another {config.learner_group}, or fewer rows by splitter.train_share",
        )
    ]
    if task.supervised:
        what = f"The scores of {tested:,} test rows for {classes:,} classes"
        cure = "Test on fewer rows, as with splitter=holdout splitter.test_size=0.1"
        needs.append((_COPIES_OF_SCORES * scores_bytes(dataset, tested), what, cure))
    if columns > encoded_width(dataset, recipe.encoding) and not is_sparse(dataset.inputs.numbers):
        what = f"The {columns:,} columns that preprocessing makes of {rows:,} rows"
        needs.append(
            (
                _COPIES_OF_FEATURES * 8 * rows * columns,
                what,
                "Lower the degree, or chain pca or kbest before it",
            )
        )
    _check_limit(config, *max(needs))


def check_held_scores(config: schema.JobConfig, task: Task, rows: int) -> None:
    """For a job that keeps more scores than those of its test rows. Joining copies them once."""
    what = f"The scores of {rows:,} shuffled, inner or training rows"
    _check_limit(config, 2 * scores_bytes(task.dataset, rows), what, "Use fewer splits, rows or columns")


def _check_limit(config: schema.JobConfig, size: int, what: str, cure: str) -> None:
    if size > config.memory_limit * GIB:
        raise UsageError(
            f"{what} would take about {size / GIB:,.1f} GiB of memory, "
            f"past the limit of {config.memory_limit:g} GiB. {cure}; or raise memory_limit."
        )


def check_disk(sizes: Iterable[int], limit: float, folder: Path) -> None:
    """`limit` is in GiB."""
    size, free = sum(sizes), shutil.disk_usage(folder).free
    opening = f"The results would take about {size / GIB:,.1f} GiB on disk"
    if size > limit * GIB:
        raise UsageError(
            f"{opening}, past the limit of {limit:g} GiB. Run fewer jobs or splits, or raise disk_limit."
        )
    if size > free:
        raise UsageError(
            f"{opening}, and {free / GIB:,.1f} GiB are free. Make room, or run fewer jobs or splits."
        )
