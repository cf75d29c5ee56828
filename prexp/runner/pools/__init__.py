"""The places where a plan's work can be done: this process, its children, or a Dask cluster."""

from prexp.runner.pools.cluster import Cluster
from prexp.runner.pools.pool import Pool, WorkerLost
from prexp.runner.pools.processes import Processes

__all__ = ["Cluster", "Pool", "Processes", "WorkerLost"]
