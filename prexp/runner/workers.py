"""Where fits run: always in a worker process, so that no learner can hang, end or alter its caller."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from joblib import cpu_count

from prexp.core.errors import JobError
from prexp.runner.containment import contained
from prexp.runner.describing import describe_inputs
from prexp.runner.execution import Execution
from prexp.runner.finishing import Outcome
from prexp.runner.plan import Plan
from prexp.runner.pools.cluster import Cluster
from prexp.runner.pools.lifetimes import may_fork
from prexp.runner.pools.pool import WorkerLost
from prexp.runner.pools.processes import Processes, parcel_of

T = TypeVar("T")


def run_jobs(
    plan: Plan,
    positions: Sequence[int],
    keep: Callable[[Outcome], object],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> None:
    """Runs the jobs at these positions, and gives each to `keep` as it ends.

    `scheduler` is the address of a Dask cluster to use. `timeout` is the seconds for which a worker may fit
    one part of a job's splits.
    """
    if not positions:
        return
    cores = min(workers or cpu_count(), cpu_count())
    describe_inputs(plan, positions, cores, partial(_processes, forks=may_fork()), progress)
    pool = Cluster(plan, scheduler) if scheduler else _processes(plan, cores, may_fork())
    with closing(pool):
        Execution(plan, pool, keep, timeout).run(positions, progress)


def in_worker(function: Callable[..., T], *arguments: object, threads: int = 1) -> T:
    """Calls the function in a worker process, within `contained(threads)`.

    Gives what it returns, and raises what it raises. If the worker exits or crashes, that is a `JobError`.
    """
    with closing(_processes(_Errand(function, arguments, threads), 1, may_fork())) as pool:
        try:
            return pool.call("run")
        except WorkerLost as lost:
            raise JobError(f"The model failed. {lost.reason}") from None


@dataclass
class _Errand:
    function: Callable[..., object]
    arguments: tuple[object, ...]
    threads: int

    def run(self) -> object:
        with contained(self.threads):
            return self.function(*self.arguments)


def _processes(subject: object, cores: int, forks: bool) -> Processes:
    if forks:
        return Processes(cores, subject=subject)
    return Processes(cores, parcel=parcel_of(subject))
