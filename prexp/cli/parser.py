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
_TAKE_NAMES = {"--control": 1, "--job": 1, "--rename": 2}  # and how many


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

        def is_override(place: int, text: str) -> bool:
            return (
                self._takes_overrides
                and bool(re.match(r"[+~]*[a-z][\w./]*=", text))
                and not Path(text[:200]).exists()
                and not _is_a_name(arguments, place)
            )

        overrides = {place: text for place, text in enumerate(arguments) if is_override(place, text)}
        args = self.parse_intermixed_args(
            [text for place, text in enumerate(arguments) if place not in overrides]
        )
        args.overrides = list(overrides.values())
        return args

    def add_renaming(self) -> None:
        """For a command that shows the names of methods. The pairs are in `names`."""
        self.add_argument(
            "--rename",
            dest="names",
            nargs=2,
            action="append",
            default=[],
            metavar=("OLD", "NEW"),
            help="your own name for a method or a data set, as in --rename 'knn k=5' 5-NN",
        )

    def add_trust(self) -> None:
        """For a command that runs what a record names."""
        self.add_argument(
            "--trust",
            action="store_true",
            help="let the record run code that is no known library's estimator",
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See {self.prog} --help.")


def _is_a_name(arguments: Sequence[str], place: int) -> bool:
    """A job's name, such as k=5, looks like an override."""
    return any(option in arguments[max(0, place - count) : place] for option, count in _TAKE_NAMES.items())


def nearby(path: Path) -> str:
    """As short as it can be said."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
