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
    """That of one store, in one study."""

    outputs: Outputs
    store_key: str

    @property
    def folder(self) -> Path:
        """It has a folder for each state."""
        return self.outputs.root / ".mlflow" / self.store_key

    def add(self, record_id: str, sweep: str, place: str = "", state: str = "pending") -> None:
        """`place` is the record's folder within its sweep's."""
        (self.folder / state).mkdir(parents=True, exist_ok=True)
        write_whole(self.folder / state / record_id, f"{sweep}/{place}".encode())

    def knows(self, record_id: str) -> bool:
        """Whether the record was ever meant for this store."""
        return any((self.folder / state / record_id).exists() for state in ("pending", "sending", "sent"))

    def has_half_sent(self) -> bool:
        """Whether a run may be half made."""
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

    def folder_of(self, record_id: str) -> Path | None:
        """That of a record that is waiting, if the folder is there."""
        for state in ("sending", "pending"):
            entry = self.folder / state / record_id
            with suppress(FileNotFoundError):
                sweep, _, place = entry.read_text("utf-8").partition("/")
                if (folder := self.outputs.sweep_folder(sweep) / place).exists():
                    return folder
                # It is about to appear, or its writer was killed first.
                if time.time() - entry.stat().st_mtime > _ABANDONED_AFTER:
                    entry.unlink()
        return None

    def begin(self, record_id: str) -> bool:
        """Under the store's lock: notes that the record is being sent. True if that has been tried before."""
        sending = self.folder / "sending" / record_id
        if sending.exists():
            return True
        sending.parent.mkdir(exist_ok=True)
        (self.folder / "pending" / record_id).replace(sending)
        return False

    def mark_sent(self, record_id: str, run_id: str) -> None:
        """Writes the receipt."""
        (self.folder / "sent").mkdir(exist_ok=True)
        write_whole(self.folder / "sent" / record_id, run_id.encode())
        for state in ("pending", "sending"):
            (self.folder / state / record_id).unlink(missing_ok=True)

    def run_id(self, record_id: str) -> str | None:
        """That of a record that has been sent."""
        receipt = self.folder / "sent" / record_id
        return receipt.read_text("ascii") if receipt.exists() else None

    def note_page(self, sweep: str, page: str) -> None:
        """Keeps the page of the store's UI that shows the sweep."""
        (self.folder / "pages").mkdir(exist_ok=True)
        write_whole(self.folder / "pages" / sweep, page.encode())

    def page(self, sweep: str) -> str | None:
        """That of a sweep that has been sent."""
        note = self.folder / "pages" / sweep
        return note.read_text("ascii") if note.exists() else None


def receipts(outputs: Outputs) -> dict[str, str]:
    """The record of each MLflow run id, in every store."""
    return {path.read_text("ascii"): path.name for path in outputs.root.glob(".mlflow/*/sent/[!.]*")}
