"""Which jobs go to a worker together, and with which of their splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from prexp.fitting import leave_one_out
from prexp.fitting.raw_predictions import NO_EXTRAS
from prexp.runner.jobs import Job
from prexp.runner.plan import Predicted
from prexp.runner.sizing import scores_bytes

_BATCH_BYTES = 256 << 20  # of scores, which the parent holds until their jobs are finished
_LARGEST_BATCH_BYTES = 2 << 30
_PARTS_A_WORKER = 6
_FINISHED_AT_ONCE = 10


@dataclass(eq=False)
class Batch:
    """Jobs that can share fits."""

    positions: list[int]
    parts: list[slice]  # of the splits
    uses_threads: bool
    predicted: dict[int, Predicted] = field(default_factory=dict)


def batches(jobs: Sequence[Job], positions: Sequence[int], workers: int) -> list[Batch]:
    alike: dict[object, list[int]] = {}
    for position in positions:
        job = jobs[position]
        learners = frozenset(one.learner_key for one in job.recipes[0].candidates)
        alike.setdefault((job.resampling, learners, job.extras), []).append(position)
    found = []
    for members in alike.values():
        job, groups = jobs[members[0]], _with_same_scores(jobs, members)
        rows = max(jobs[position].scored_rows for position in members)
        # Ten at least, where they fit in memory, so that a sweep over k is not searched again and again.
        size = scores_bytes(job.task.dataset, rows)
        most = max(_BATCH_BYTES // size, min(10, _LARGEST_BATCH_BYTES // size), 1)
        for start in range(0, len(groups), most):
            some = [position for group in groups[start : start + most] for position in group]
            found.append(_batch(jobs, some, workers))
    return found


def _with_same_scores(jobs: Sequence[Job], positions: Sequence[int]) -> list[list[int]]:
    alike: dict[object, list[int]] = {}
    for position in positions:
        alike.setdefault(tuple(recipe.key for recipe in jobs[position].recipes), []).append(position)
    return list(alike.values())


def _batch(jobs: Sequence[Job], positions: list[int], workers: int) -> Batch:
    job = jobs[positions[0]]
    recipes = [recipe for position in positions for recipe in jobs[position].recipes]
    candidates = [candidate for recipe in recipes for candidate in recipe.candidates]
    splits = job.resampling.splits
    # One table of distances, or one search, serves all the splits, so they stay together.
    shares_distances = any(one.adapter.shares_distances for one in candidates)
    one_search = job.extras == NO_EXTRAS and leave_one_out.applies(job.task, splits, recipes)
    count = 1 if shares_distances or one_search else min(len(splits), _PARTS_A_WORKER * workers)
    ends = np.linspace(0, len(splits), count + 1).round().astype(int).tolist()
    threads = all(one.uses_threads for one in candidates)
    return Batch(positions, list(map(slice, ends, ends[1:])), threads)


def finishing_groups(jobs: Sequence[Job], batch: Batch, workers: int) -> list[list[int]]:
    """Jobs with the same scores are finished together, since they have most of their figures in common."""
    groups = _with_same_scores(jobs, batch.positions)
    size = min(_FINISHED_AT_ONCE, -(-len(batch.positions) // workers))
    return [group[start : start + size] for group in groups for start in range(0, len(group), size)]
