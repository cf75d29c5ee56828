"""What every pool does."""

from collections.abc import Collection
from typing import Any, Protocol, TypeVar

Ticket = TypeVar("Ticket")


class WorkerLost(Exception):
    """A call gave no answer, since its process exited, crashed or ran out of time."""

    def __init__(self, reason: str, from_outside: bool = False) -> None:
        super().__init__(reason, from_outside)
        self.reason = reason
        self.from_outside = from_outside  # so the same call may succeed another time


class Pool(Protocol[Ticket]):
    """Workers that each hold one object, the subject, and call its methods."""

    @property
    def slots(self) -> int:
        """How many calls can run at once."""

    @property
    def most_threads(self) -> int:
        """How many threads a call may use when it runs alone."""

    def has_room(self, waiting: int) -> bool:
        """Whether a call can start now. `waiting` calls would like to, so more workers may be started."""

    def submit(self, method: str, *arguments: object, timeout: float | None = None) -> Ticket:
        """Starts a call, for which there must be room."""

    def wait(self, running: Collection[Ticket]) -> list[Ticket]:
        """The calls that have ended. It returns within a moment, even if none has."""

    def result(self, ticket: Ticket) -> Any:
        """Gives what the call returned, raises what it raised, or raises `WorkerLost`."""

    def close(self) -> None:
        """Stops the calls that still run, and lets go of the subject."""
