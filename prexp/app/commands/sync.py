"""Sends MLflow the runs in outputs/ that were meant for it and that it lacks."""

from prexp.app.commands import Parser
from prexp.core.errors import counted


def main(arguments: list[str]) -> int:
    parser = Parser("sync", __doc__, "tracking.uri=URI")
    parser.add_argument(
        "--all", action="store_true", help="also those that were meant for another store, or none"
    )
    args = parser.read(arguments)

    from prexp.app.config.stores import configured_store
    from prexp.tracking.address import Address
    from prexp.tracking.outbox import Outbox
    from prexp.tracking.outputs import Outputs, jobs_in
    from prexp.tracking.syncing import sync

    outputs = Outputs.here()
    addresses = {configured_store(args.overrides)}
    if not args.overrides and not args.all:
        # A run may have named its store on the command line. Its record has that address, less any password.
        for _, folder in outputs.sweeps():
            uri = next((job.record.config["tracking"].get("uri") for job in jobs_in(folder)), None)
            if (
                uri
                and "${" not in uri
                and (other := Address.of(uri, outputs.root)).key not in {one.key for one in addresses}
            ):
                addresses |= {other} if Outbox(outputs, other.key).waiting() else set()
    for address in addresses:
        if "***" in address.uri:
            print(f"Runs wait for {address}. Run: prexp sync tracking.uri=URI, with the password in it.")
        elif len(addresses) == 1 or Outbox(outputs, address.key).folder.exists():
            print(
                f"Sent {counted(sync(address, outputs, args.all), 'run')} to {address}, which now lacks none."
            )
    return int(any("***" in address.uri for address in addresses))
