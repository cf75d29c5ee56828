"""Reads a subcommand's arguments."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from prexp.core.errors import UsageError
from prexp.core.secrets import remember_password

RUN_HELP = "a run id, the beginning of one, or an output folder"


class Parser(ArgumentParser):
    """Its errors are one line, as all of prexp's are."""

    def __init__(self, name: str, description: str | None, overrides: str | None = None) -> None:
        """`overrides` gives examples of the key=value words that the command takes, if it takes any."""
        epilog = overrides and f"It also takes overrides, such as {overrides}."
        super().__init__(f"prexp {name}", description=description, epilog=epilog)
        self._takes_overrides = overrides is not None

    def read(self, arguments: Sequence[str]) -> Namespace:
        """The key=value words are in `overrides`."""
        for argument in arguments:
            remember_password(argument)
        # So that a record can name a module in the study's folder, as it can under `python -m prexp`.
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))

        def is_override(text: str) -> bool:
            return (
                self._takes_overrides
                and bool(re.match(r"[+~]*[a-z][\w./]*=", text))
                and not Path(text[:200]).exists()
            )

        args = self.parse_intermixed_args([text for text in arguments if not is_override(text)])
        args.overrides = list(filter(is_override, arguments))
        return args

    def add_trust(self) -> None:
        """For a command that runs what a record names."""
        self.add_argument(
            "--trust",
            action="store_true",
            help="let the record run code that is no known library's estimator",
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See {self.prog} --help.")


def nearby(path: Path) -> str:
    """As short as it can be said."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
