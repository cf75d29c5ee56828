"""Feeds a plan's tasks to a pool, and hands on each job as soon as it is finished."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from prexp.core.prediction import joined
from prexp.runner.finishing import Outcome, failed
from prexp.runner.plan import Plan, Predicted, now
from prexp.runner.pools import Pool, WorkerLost
from prexp.runner.schedule import Batch, batches, finishing_groups

_DEATHS = 3  # the first may have been another task's doing
_DIED = "Its worker process died each time, as one does when memory runs out. Try workers=1, or less data."


@dataclass(eq=False)
class Task:
    positions: list[int]
    batch: Batch | None = None  # set where it predicts on the batch's `part`; else it finishes the jobs
    part: int = 0
    predicted: Predicted | None = None
    deaths: int = 0


class Execution:
    def __init__(self, plan: Plan, pool: Pool, keep: Callable[[Outcome], object]) -> None:
        self._plan, self._pool, self._keep = plan, pool, keep
        self._queue: deque[Task] = deque()
        self._running: dict[Any, Task] = {}
        self._steps = 0

    def run(self, positions: Sequence[int], progress: Callable[[int, int], None] = lambda *_: None) -> None:
        for batch in batches(self._plan.jobs, positions, self._workers):
            self._queue += (Task(batch.positions, batch, part) for part in range(len(batch.parts)))
        total = len(self._queue) + len(positions)
        try:
            while self._queue or self._running:
                progress(self._steps, total)
                while self._queue and (threads := self._threads_for(self._queue[0])):
                    self._submit(self._queue.popleft(), threads)
                for future in self._pool.wait(list(self._running)):
                    self._collect(self._running.pop(future), future)
        finally:
            self._pool.close()

    @property
    def _workers(self) -> int:
        return max(self._pool.cores, self._pool.slots)

    def _threads_for(self, task: Task) -> int:
        """0 where it must wait. No more threads are at work than there are cores."""
        others, cores = list(self._running.values()), self._pool.cores
        # After a death, tasks run alone, to find out whose doing it was.
        if len(others) >= self._pool.slots or (others and any(one.deaths for one in (task, *others))):
            return 0
        batch = task.batch
        odd_one_out = batch and batch.uses_threads and len(self._queue) == 1 and len(batch.parts) % cores == 1
        if odd_one_out and all(one.batch is batch for one in others):
            return 0 if others else cores
        return 1

    def _submit(self, task: Task, threads: int) -> None:
        if task.batch:
            splits = task.batch.parts[task.part]
            future = self._pool.submit("predict", task.positions, splits, threads, threads=threads)
        else:
            future = self._pool.submit("finish", task.positions, task.predicted)
        self._running[future] = task

    def _collect(self, task: Task, future: Any) -> None:
        try:
            result = self._pool.result(future)
        except WorkerLost:
            task.deaths += 1
            if task.deaths < _DEATHS:
                self._queue.appendleft(task)
                return
            result = self._given_up(task)
        if not (batch := task.batch):
            for outcome in result:
                self._keep(outcome)
            self._steps += len(result)
            return
        self._steps += 1
        batch.predicted[task.part] = result
        if len(batch.predicted) == len(batch.parts):
            groups = finishing_groups(self._plan.jobs, batch, self._workers)
            # Ahead of other work, so that results are on disk early and scores are not held long.
            self._queue.extendleft(
                Task(group, predicted=self._whole(batch, group[0])) for group in reversed(groups)
            )
            batch.predicted.clear()

    def _given_up(self, task: Task) -> Any:
        if task.batch:
            keys = (recipe.key for position in task.positions for recipe in self._plan.jobs[position].recipes)
            return Predicted(dict.fromkeys(keys, _DIED), Counter(), now())
        times = {"started": now(), "ended": now()}
        return [
            failed(self._plan.records[position].model_copy(update=times), _DIED)
            for position in task.positions
        ]

    def _whole(self, batch: Batch, position: int) -> Predicted:
        parts = [batch.predicted[part] for part in range(len(batch.parts))]
        by_recipe = {}
        for recipe in self._plan.jobs[position].recipes:
            own: list[Any] = [part.by_recipe[recipe.key] for part in parts]
            by_recipe[recipe.key] = next((one for one in own if isinstance(one, str)), None) or joined(own)
        return Predicted(by_recipe, sum((part.warnings for part in parts), Counter()), parts[0].started)
