"""The MLflow store that a config names."""

from collections.abc import Sequence
from contextlib import suppress

from prexp.config.composer import Composer
from prexp.config.resolving import resolved
from prexp.config.specs import Spec, Study
from prexp.core.errors import UsageError
from prexp.core.record import JobRecord
from prexp.store.outputs import Outputs
from prexp.tracking.address import Address, environment_kept
from prexp.tracking.outbox import Outbox


def store_of(specs: Sequence[Spec]) -> Address | None:
    """The one store of all the jobs, or None under tracking=none."""
    stores = {(spec.config.tracking.backend, spec.config.tracking.uri) for spec in specs}
    if len(stores) > 1:
        raise UsageError("The jobs of a sweep go to one store. Do not sweep tracking or tracking.uri.")
    ((backend, uri),) = stores
    return Address.of(uri, Outputs.here().root) if backend == "mlflow" else None


def configured_store(overrides: Sequence[str]) -> Address:
    """For a subcommand: the store that a run in this folder would use, with these overrides."""
    tracking = {}
    if overrides or (Outputs.here().root.parent / "conf").is_dir():
        config = Study(Composer(), overrides, multirun=False).configs()[0][0]
        tracking = resolved({"tracking": config["tracking"]})[0]["tracking"]
    return Address.of(tracking.get("uri"), Outputs.here().root)


def mended_store(overrides: Sequence[str]) -> Address:
    """The configured store, in which a run that a crash left half made has been completed, if it can be."""
    address = configured_store(overrides)
    if (outbox := Outbox(Outputs.here(), address.key)).has_half_sent():
        from prexp.tracking.sender import Sender

        with environment_kept():
            Sender(address, outbox).drain()
    return address


def recorded_store(record: JobRecord, outputs: Outputs) -> Address | None:
    """Only one that this study has queued the run for: a stranger's record must not direct the data."""
    with suppress(UsageError):  # it may name a variable that is no longer set
        if uri := resolved({"tracking": record.config["tracking"]})[0]["tracking"].get("uri"):
            address = Address.of(uri, outputs.root)
            if Outbox(outputs, address.key).knows(record.id):
                return address
    return None
