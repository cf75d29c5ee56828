"""The errors that users see, and help with their wording."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class PrexpError(Exception):
    """An error whose message is complete, and is shown without a traceback."""

    exit_status = 1


class UsageError(PrexpError, ValueError):
    """Bad config or data."""

    exit_status = 2


class JobError(PrexpError):
    """A job failed while it ran."""


def listing(items: Iterable[object], limit: int = 12) -> str:
    names = [str(item) for item in items]
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggestion(given: str, valid: Iterable[str]) -> str:
    """The nearest valid name, if there is one, and the choices."""
    names = list(valid)
    folded = {name.casefold(): name for name in names}
    near = get_close_matches(given.casefold(), folded, n=1, cutoff=0.5)
    choices = f"The choices are: {listing(names, 24)}."
    return f"Did you mean '{folded[near[0]]}'? {choices}" if near else choices


def reason(error: BaseException) -> str:
    """One line on what went wrong."""
    text = " ".join(str(error).split())
    return text if isinstance(error, PrexpError) else f"{type(error).__name__}: {text}".removesuffix(": ")


def optional_library(module: str, extra: str = "structures") -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise UsageError(
            f"This needs the library '{module.partition('.')[0]}', which comes with an extra. "
            f'In your clone of prexp, run: pip install ".[{extra}]"'
        ) from error
