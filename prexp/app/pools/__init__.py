"""The places where a plan's work can be done: this process, its children, or a Dask cluster."""

from prexp.app.pools.base import Pool, WorkerLost
from prexp.app.pools.cluster import Cluster
from prexp.app.pools.processes import Processes

__all__ = ["Cluster", "Pool", "Processes", "WorkerLost"]
