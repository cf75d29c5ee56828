# Shares work among the jobs of a sweep, on this machine's cores.
engine: local
