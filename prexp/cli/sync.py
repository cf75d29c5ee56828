"""Sends MLflow the runs in outputs/ that were meant for it and that it lacks."""

import sys

from prexp.cli.parser import Parser
from prexp.core.errors import PrexpError, UsageError, counted
from prexp.core.secrets import redacted


def main(arguments: list[str]) -> int:
    parser = Parser("sync", __doc__, "tracking.uri=URI")
    parser.add_argument(
        "--all", action="store_true", help="also those that were meant for another store, or none"
    )
    args = parser.read(arguments)

    from prexp.runner.stores import configured_store, recorded_store
    from prexp.store.damage import DamageError, survey
    from prexp.store.outputs import Outputs
    from prexp.store.predictions import damaged_predictions
    from prexp.tracking.outbox import Outbox
    from prexp.tracking.syncing import sync

    outputs = Outputs.here()
    usual = configured_store(args.overrides)
    if not (folders := outputs.sweep_folders().values()):
        raise UsageError(f"There is no run in {outputs.root}. Go to the study's folder.")
    addresses = {}
    if args.all or Outbox(outputs, usual.key).folder.exists():
        addresses[usual.key] = usual
    damaged = []
    for folder in folders:
        jobs, unreadable = survey(folder)
        damaged += unreadable + damaged_predictions(jobs)
        if jobs and not args.overrides and not args.all:
            other = recorded_store(jobs[0].record, outputs)
            if other and Outbox(outputs, other.key).waiting():
                addresses.setdefault(other.key, other)
    if not addresses:
        print(f"No run waits to be sent. To copy every run to {usual}, add --all.")
    problems: list[PrexpError] = []
    for address in addresses.values():
        try:
            sent = sync(address, outputs, args.all, {path.parent for path in damaged})
        except PrexpError as error:  # the other stores still get theirs
            problems.append(error)
        else:
            ending = "." if damaged else ", which now lacks none."
            print(f"Sent {counted(sent, 'run')} to {address}{ending}")
    if damaged:
        problems.append(DamageError.of(damaged))
    for problem in problems:
        print(f"Error: {redacted(str(problem))}", file=sys.stderr)
    return 1 if problems else 0
