"""Has workers run a plan's jobs."""

from collections.abc import Callable, Sequence

from joblib import cpu_count

from prexp.runner.execution import Execution
from prexp.runner.finishing import Outcome
from prexp.runner.plan import Plan
from prexp.runner.pools import Cluster, Pool, Processes


def run_jobs(
    plan: Plan,
    positions: Sequence[int],
    keep: Callable[[Outcome], object],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    own_process: bool = True,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> None:
    """`keep` gets each job as it ends. `scheduler` is the address of a Dask cluster to use."""
    cores = min(workers or cpu_count(), cpu_count())
    if scheduler:
        pool: Pool = Cluster(plan, scheduler)
    else:
        pool = Pool(plan, 1) if cores == 1 else Processes(plan, cores, own_process)
    Execution(plan, pool, keep).run(positions, progress)
