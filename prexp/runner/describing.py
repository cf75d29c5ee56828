"""Describes all the texts or images before any fit, so that no two workers describe the same one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np

from prexp.core.digests import digest
from prexp.core.errors import PrexpError
from prexp.features.descriptors import Descriptor, Item
from prexp.fitting.subset import descriptor_of
from prexp.fitting.task import Task
from prexp.runner.containment import contained
from prexp.runner.plan import Plan
from prexp.runner.pools.pool import WorkerLost
from prexp.runner.pools.processes import Processes, Request

_ITEMS_A_WORKER = 100  # for fewer, it is not worth loading the model once more
PoolMaker = Callable[[object, int], Processes]  # from a subject and a number of workers
Progress = Callable[[int, int], None]


@dataclass
class _Describer:
    descriptor: Descriptor

    def vectors(self, items: Sequence[Item]) -> list[np.ndarray]:
        with contained():
            return self.descriptor.vectors(items)


def describe_inputs(
    plan: Plan, positions: Sequence[int], cores: int, pool_of: PoolMaker, progress: Progress
) -> None:
    """Leaves the vectors with each task, which the workers get, and says in each record what was reused."""
    users: dict[tuple[Task, Descriptor], set[int]] = defaultdict(set)
    for position in positions:
        job = plan.jobs[position]
        for recipe in job.recipes[0].candidates:
            if recipe.takes == "vectors" and (descriptor := descriptor_of(recipe.encoding)):
                users[job.task, descriptor].add(position)
    for (task, descriptor), wanting in users.items():
        # Each job then meets the fault itself, and fails with its reason while the others go on.
        with suppress(PrexpError, WorkerLost):
            note = _describe(task, descriptor, cores, pool_of, progress)
            for position in wanting:
                plan.records[position].notes = [*plan.records[position].notes, note]


def _describe(task: Task, descriptor: Descriptor, cores: int, pool_of: PoolMaker, progress: Progress) -> str:
    store, disk = task.subset(task.usable_rows).whole.store(descriptor), task.memo.disk
    items = {digest(item): item for item in descriptor.items(task.dataset.inputs)}
    waiting = store.lacking(items, disk)
    new, done = sum(map(len, waiting)), 0
    running: dict[Request, list[str]] = {}
    with closing(pool_of(_Describer(descriptor), min(cores, 1 + new // _ITEMS_A_WORKER))) as pool:
        while waiting or running:
            progress(done, new)
            while waiting and pool.has_room(len(waiting)):
                bucket = waiting.pop()
                running[pool.submit("vectors", list(bucket.values()))] = list(bucket)
            for request in pool.wait(list(running)):
                names = running.pop(request)
                store.add(dict(zip(names, pool.result(request), strict=True)), disk)
                done += len(names)
    return f"{descriptor.name}: {new:,} computed, {len(items) - new:,} reused from the cache."
