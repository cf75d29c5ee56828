"""The places where fits run: worker processes on this machine, or on a Dask cluster's."""

# Whether this process is the `prexp` command, as opposed to a user's program. `cli.main` sets it.
in_the_command = False
