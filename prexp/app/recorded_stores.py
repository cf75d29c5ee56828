"""The store that an earlier run named for itself, as on its command line."""

from contextlib import suppress

from prexp.app.config.resolving import resolved
from prexp.core.errors import UsageError
from prexp.core.record import JobRecord
from prexp.tracking.address import Address
from prexp.tracking.outbox import Outbox
from prexp.tracking.outputs import Outputs


def recorded_store(record: JobRecord, outputs: Outputs) -> Address | None:
    """Only one that this study has queued the run for: a stranger's record must not direct the data."""
    with suppress(UsageError):  # it may name a variable that is no longer set
        if uri := resolved({"tracking": record.config["tracking"]})[0]["tracking"].get("uri"):
            address = Address.of(uri, outputs.root)
            if Outbox(outputs, address.key).knows(record.id):
                return address
    return None
