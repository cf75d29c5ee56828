"""Deals a plan's work to a pool, and hands on each job as soon as it has ended."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic

from prexp.core.prediction import Prediction, joined
from prexp.runner.finishing import Outcome, failed
from prexp.runner.plan import Plan, Predicted, now
from prexp.runner.pools.pool import Pool, Ticket, WorkerLost
from prexp.runner.schedule import Batch, batches, finishing_groups


@dataclass(eq=False)
class _Gathering:
    """What has come back of a batch so far."""

    batch: Batch
    outstanding: int  # assignments
    arrived: list[tuple[int, Predicted]] = field(default_factory=list)  # with the number of the part

    def whole(self, keys: set[str]) -> Predicted:
        """These recipes on all the splits. One that failed on any part has that failure."""
        in_order = [predicted for _, predicted in sorted(self.arrived, key=lambda pair: pair[0])]
        by_recipe = {}
        for key in keys:
            # A part may have come twice, where jobs that share a recipe were tried apart.
            by_part = {part: one.by_recipe[key] for part, one in self.arrived if key in one.by_recipe}
            parts = [by_part[part] for part in sorted(by_part)]
            failures = [one for one in parts if not isinstance(one, Prediction)]
            predictions = [one for one in parts if isinstance(one, Prediction)]
            by_recipe[key] = failures[0] if failures else joined(predictions)
        warnings = sum((one.warnings for one in in_order), Counter[str]())
        return Predicted(by_recipe, warnings, in_order[0].started)


@dataclass(eq=False)
class _Assignment:
    """One call to a worker: to predict on a `part` of a batch's splits, or to finish `predicted` jobs."""

    positions: list[int]
    gathering: _Gathering | None = None
    part: int = 0
    predicted: Predicted | None = None
    alone: bool = False  # its second try, with the machine's memory to itself


class Execution(Generic[Ticket]):
    """One pass through a plan's jobs. A job that loses its worker fails, and the others go on."""

    def __init__(
        self, plan: Plan, pool: Pool[Ticket], keep: Callable[[Outcome], object], timeout: float | None
    ) -> None:
        self._plan, self._pool = plan, pool
        self._keep, self._timeout = keep, timeout
        self._queue: deque[_Assignment] = deque()
        self._running: dict[Ticket, _Assignment] = {}
        self._ended: set[int] = set()  # positions
        self._parts_done = 0
        self._parts = 0

    def run(self, positions: Sequence[int], progress: Callable[[int, int], None]) -> None:
        """`progress` gets the steps done and the steps in all, several times a second."""
        for batch in batches(self._plan.jobs, positions, max(1, self._pool.slots)):
            gathering = _Gathering(batch, len(batch.parts))
            self._queue.extend(_Assignment(batch.positions, gathering, n) for n in range(len(batch.parts)))
        self._parts = len(self._queue)
        while len(self._ended) < len(positions):
            progress(self._parts_done + len(self._ended), self._parts + len(positions))
            self._start_what_can_start()
            for ticket in self._pool.wait(list(self._running)):
                self._collect(ticket)

    def _start_what_can_start(self) -> None:
        while assignment := self._next():
            positions = [position for position in assignment.positions if position not in self._ended]
            if not positions:  # they have failed on another part
                self._queue.remove(assignment)
                self._close(assignment)
                continue
            takes_all = self._is_odd_one_out(assignment)
            if (takes_all and self._running) or not self._pool.has_room(len(self._queue)):
                return
            self._queue.remove(assignment)
            assignment.positions = positions
            self._running[self._submit(assignment, self._pool.most_threads if takes_all else 1)] = assignment

    def _next(self) -> _Assignment | None:
        """The first in the queue, but the last free worker goes to other work: a batch's learner may hang."""
        running = list(self._running.values())
        if any(one.alone for one in running):
            return None
        under_way = {one.gathering for one in running}
        is_last_worker = len(running) >= self._pool.slots - 1
        first = None
        for assignment in self._queue:
            if assignment.alone and running:
                continue
            if not (is_last_worker and assignment.gathering and under_way == {assignment.gathering}):
                return assignment
            first = first or assignment
        return first

    def _is_odd_one_out(self, assignment: _Assignment) -> bool:
        """The very last part would leave the other cores idle, so it waits for them and uses threads."""
        gathering = assignment.gathering
        if not gathering or not gathering.batch.uses_threads or len(self._queue) > 1:
            return False
        is_left_over = len(gathering.batch.parts) % self._pool.most_threads == 1
        return is_left_over and all(one.gathering is gathering for one in self._running.values())

    def _submit(self, assignment: _Assignment, threads: int) -> Ticket:
        if not assignment.gathering:
            return self._pool.submit("finish", assignment.positions, assignment.predicted)
        splits = assignment.gathering.batch.parts[assignment.part]
        return self._pool.submit("predict", assignment.positions, splits, threads, timeout=self._timeout)

    def _collect(self, ticket: Ticket) -> None:
        assignment = self._running.pop(ticket)
        try:
            result = self._pool.result(ticket)
        except WorkerLost as lost:
            self._recover(assignment, lost)
        else:
            if assignment.gathering:
                assignment.gathering.arrived.append((assignment.part, result))
            else:
                for outcome in result:
                    self._hand_on(outcome)
        self._close(assignment)

    def _recover(self, assignment: _Assignment, lost: WorkerLost) -> None:
        """Tries again where another job, or something outside, may be to blame."""
        again = []
        if lost.from_outside and not assignment.alone:
            again = [replace(assignment, alone=True)]
        elif len(suspects := self._suspects(assignment)) > 1:
            again = [replace(assignment, positions=positions) for positions in suspects]
        else:
            for position in assignment.positions:
                record = self._plan.records[position].model_copy(update={"started": now(), "ended": now()})
                self._hand_on(failed(record, lost.reason))
        self._queue.extendleft(reversed(again))
        if assignment.gathering:
            assignment.gathering.outstanding += len(again)
            self._parts += len(again)

    def _suspects(self, assignment: _Assignment) -> list[list[int]]:
        """Its jobs, in groups that can only fail together."""
        if not assignment.gathering:
            return [[position] for position in assignment.positions]
        with_same_fits = defaultdict(list)
        for position in assignment.positions:
            with_same_fits[frozenset(self._recipe_keys([position]))].append(position)
        return list(with_same_fits.values())

    def _close(self, assignment: _Assignment) -> None:
        """After a batch's last part, its jobs can be finished."""
        if not (gathering := assignment.gathering):
            return
        self._parts_done += 1
        gathering.outstanding -= 1
        if gathering.outstanding:
            return
        for group in reversed(finishing_groups(self._plan.jobs, gathering.batch, max(1, self._pool.slots))):
            if positions := [position for position in group if position not in self._ended]:
                predicted = gathering.whole(self._recipe_keys(positions))
                # Ahead of other work, so that results are on disk early and scores are not held long.
                self._queue.appendleft(_Assignment(positions, predicted=predicted))
        gathering.arrived.clear()

    def _recipe_keys(self, positions: Sequence[int]) -> set[str]:
        return {recipe.key for position in positions for recipe in self._plan.jobs[position].recipes}

    def _hand_on(self, outcome: Outcome) -> None:
        if outcome.record.position not in self._ended:
            self._ended.add(outcome.record.position)
            self._keep(outcome)
