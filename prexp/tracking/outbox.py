"""Which records a store has yet to get, and which run each of the others became.

A record waits in `pending`, is in `sending` while its run may be half made, and then has a receipt in `sent`.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prexp.store.outputs import Outputs, write_whole

_ABANDONED_AFTER = 24 * 3600


@dataclass(frozen=True)
class Outbox:
    outputs: Outputs
    store_key: str

    @property
    def folder(self) -> Path:
        return self.outputs.root / ".mlflow" / self.store_key

    def add(self, record_id: str, sweep: str, place: str = "", state: str = "pending") -> None:
        """`place` is the record's folder within its sweep's."""
        (self.folder / state).mkdir(parents=True, exist_ok=True)
        write_whole(self.folder / state / record_id, f"{sweep}/{place}".encode())

    def knows(self, record_id: str) -> bool:
        return any((self.folder / state / record_id).exists() for state in ("pending", "sending", "sent"))

    def has_half_sent(self) -> bool:
        return any(self.folder.glob("sending/[!.]*"))

    def waiting(self) -> list[str]:
        """In the order in which they came."""
        times = {}
        # In the order in which a record moves, so that none is missed while another process moves it on.
        for state in ("pending", "sending"):
            for entry in self.folder.glob(f"{state}/[!.]*"):
                with suppress(FileNotFoundError):
                    times[entry.name] = entry.stat().st_mtime_ns
        return sorted(times, key=times.__getitem__)

    def take(self, record_id: str) -> tuple[Path, bool] | None:
        """Under the store's lock: the record's folder, and whether an attempt has been made before."""
        pending, sending = self.folder / "pending" / record_id, self.folder / "sending" / record_id
        entry = sending if sending.exists() else pending
        if not entry.exists():
            return None
        sweep, _, place = entry.read_text("utf-8").partition("/")
        folder = self.outputs.sweep_folder(sweep) / place
        if not folder.exists():
            # It is about to appear, or its writer was killed first.
            if time.time() - entry.stat().st_mtime > _ABANDONED_AFTER:
                entry.unlink()
            return None
        sending.parent.mkdir(exist_ok=True)
        entry.replace(sending)
        return folder, entry is sending

    def mark_sent(self, record_id: str, run_id: str) -> None:
        (self.folder / "sent").mkdir(exist_ok=True)
        write_whole(self.folder / "sent" / record_id, run_id.encode())
        for state in ("pending", "sending"):
            (self.folder / state / record_id).unlink(missing_ok=True)

    def run_id(self, record_id: str) -> str | None:
        receipt = self.folder / "sent" / record_id
        return receipt.read_text("ascii") if receipt.exists() else None


def receipts(outputs: Outputs) -> dict[str, str]:
    """The record of each MLflow run id, in every store."""
    return {path.read_text("ascii"): path.name for path in outputs.root.glob(".mlflow/*/sent/[!.]*")}
