"""Which jobs go to a worker together, and with which of their splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from prexp.fitting import leave_one_out
from prexp.learners.capabilities import takes, uses_threads
from prexp.runner.jobs import Job
from prexp.runner.plan import Predicted

_BATCH_BYTES = 256 << 20  # of scores, which the parent holds until their jobs are finished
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
        learners = frozenset(one.learner_key for recipe in job.recipes for one in recipe.candidates)
        alike.setdefault((job.design, learners, job.needs_training_rows), []).append(position)
    found = []
    for members in alike.values():
        job, groups = jobs[members[0]], _with_same_scores(jobs, members)
        rows = sum(
            len(split.test) + job.needs_training_rows * split.train_size for split in job.design.splits
        )
        most = max(10, _BATCH_BYTES // (8 * rows * max(1, len(job.work.dataset.classes))))
        for start in range(0, len(groups), most):
            found.append(
                _batch(
                    jobs, [position for group in groups[start : start + most] for position in group], workers
                )
            )
    return found


def _with_same_scores(jobs: Sequence[Job], positions: Sequence[int]) -> list[list[int]]:
    alike: dict[object, list[int]] = {}
    for position in positions:
        alike.setdefault(tuple(recipe.key for recipe in jobs[position].recipes), []).append(position)
    return list(alike.values())


def _batch(jobs: Sequence[Job], positions: list[int], workers: int) -> Batch:
    job = jobs[positions[0]]
    recipes = [recipe for position in positions for recipe in jobs[position].recipes]
    learners = [one.learner.prototype for recipe in job.recipes for one in recipe.candidates]
    splits = job.design.splits
    # One table of distances, or one search, serves all the splits, so they stay together.
    together = any(hasattr(one, "distance") and takes(one) != "vectors" for one in learners) or (
        not job.needs_training_rows and leave_one_out.applies(job.work, splits, recipes)
    )
    count = 1 if together else min(len(splits), _PARTS_A_WORKER * workers)
    ends = np.linspace(0, len(splits), count + 1).round().astype(int).tolist()
    steps = [step.prototype for recipe in recipes for one in recipe.candidates for step in one.steps]
    # A user's step might take the threads too, and give a result that depends on them.
    threads = all(map(uses_threads, learners)) and all(
        type(step).__module__.startswith("prexp.") for step in steps
    )
    return Batch(positions, list(map(slice, ends, ends[1:])), threads)


def finishing_groups(jobs: Sequence[Job], batch: Batch, workers: int) -> list[list[int]]:
    """Jobs with the same scores are finished together, since they have most of their figures in common."""
    groups = _with_same_scores(jobs, batch.positions)
    size = min(_FINISHED_AT_ONCE, -(-len(batch.positions) // workers))
    return [group[start : start + size] for group in groups for start in range(0, len(group), size)]
