"""Sends MLflow the runs in outputs/ that were meant for it and that it lacks."""

import sys

from prexp.cli.parser import Parser
from prexp.core.errors import PrexpError, UsageError, counted


def main(arguments: list[str]) -> int:
    parser = Parser("sync", __doc__, "tracking.uri=URI")
    parser.add_argument(
        "--all", action="store_true", help="also those that were meant for another store, or none"
    )
    args = parser.read(arguments)

    from prexp.runner.stores import configured_store, recorded_store
    from prexp.store.outputs import Outputs, jobs_in
    from prexp.tracking.outbox import Outbox
    from prexp.tracking.syncing import sync

    outputs, usual = Outputs.here(), configured_store(args.overrides)
    if not (sweeps := outputs.sweeps()):
        raise UsageError(f"There is no run in {outputs.root}. Go to the study's folder.")
    addresses = {usual.key: usual} if args.all or Outbox(outputs, usual.key).folder.exists() else {}
    if not args.overrides and not args.all:
        for job in (job for _, folder in sweeps for job in jobs_in(folder)[:1]):
            if (other := recorded_store(job.record, outputs)) and Outbox(outputs, other.key).waiting():
                addresses.setdefault(other.key, other)
    if not addresses:
        print(f"No run waits to be sent. To copy every run to {usual}, add --all.")
    status = 0
    for address in addresses.values():
        try:
            sent = sync(address, outputs, args.all)
            print(f"Sent {counted(sent, 'run')} to {address}, which now lacks none.")
        except PrexpError as error:  # the other stores still get theirs
            print(f"Error: {error}", file=sys.stderr)
            status = 1
    return status
