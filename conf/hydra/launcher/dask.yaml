# Shares work among the jobs of a sweep, on a Dask cluster.
engine: dask
address: ??? # of the scheduler, as in tcp://10.0.0.1:8786
