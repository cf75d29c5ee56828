"""Reads an invocation's overrides, and lists the settings of each of its jobs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from prexp.config import hydra_keys
from prexp.config.composer import INNER_SPLITTER, Choice, Composed, Composer, quoted
from prexp.config.keys import Config
from prexp.config.overrides import FOLDER_KEYS, Override, Setting, parse
from prexp.config.python_parts import STEPS, Part
from prexp.core import limits
from prexp.core.errors import UsageError


class Sweep:
    """The overrides of the command line, of a program's `parts`, and of `hydra.sweeper.params`."""

    def __init__(
        self, composer: Composer, arguments: Sequence[str], parts: Sequence[Override], multirun: bool
    ) -> None:
        self.composer = composer
        self.multirun = multirun
        typed = [self._parse(text) for text in arguments if not hydra_keys.is_for_hydra(text)]
        for part in parts:
            if clash := next((one for one in typed if one.key == part.key and self._chooses(one)), None):
                raise UsageError(f"{clash.text} and the part given as {part.text} clash. Remove one.")
        self.overrides = _without_repeats([*parts, *typed])
        composer.hydra_overrides = [
            self._for_hydra(text) for text in arguments if hydra_keys.is_for_hydra(text)
        ]
        self.first_groups = self.groups([Setting(one, one.values[0]) for one in self.overrides])

    def groups(self, settings: Sequence[Setting]) -> dict[str, Choice]:
        """The options that the settings choose."""
        groups = {one.key: Choice(one.value, one.override.prefix) for one in settings if self.is_choice(one)}
        for _, value in settings:
            if isinstance(value, Part) and value.option is not None:
                groups[value.group] = Choice(value.option)
        if any(one.key == "selection" and one.override.is_sweep and one.value == "none" for one in settings):
            groups.pop(INNER_SPLITTER, None)
        return groups

    def is_choice(self, setting: Setting) -> bool:
        """Whether it chooses a group's option. A mapping sets keys of the group's section instead."""
        return self.composer.is_group(setting.key) and not isinstance(setting.value, dict | Part)

    def jobs(self) -> Iterator[list[Setting]]:
        """Each job's settings, in Hydra's order."""
        experiments = next((one for one in self.overrides if one.key == "experiment"), None)
        names = experiments.values if experiments else (None,)
        count = 0
        for name in names:
            chosen = [Setting(experiments, name)] if experiments else []
            overrides = self._with_stored(self.composer.compose(self.first_groups | self.groups(chosen)))
            if not self.multirun and (swept := next((one for one in overrides if one.is_sweep), None)):
                other = "" if swept.interval else ", or write a list in [brackets]"
                raise UsageError(f"{swept.text} has several values. Add -m to sweep them{other}.")
            choices = [(name,) if one is experiments else one.values for one in overrides]
            count += math.prod(map(len, choices))
            check_count(count, "The sweep has", "jobs")
            for values in product(*choices):
                yield list(map(Setting, overrides, values))

    def _with_stored(self, composed: Composed) -> list[Override]:
        """A config file may ask for a sweep. What is typed wins over it."""
        if getattr(composed.hydra["mode"], "name", None) == "MULTIRUN":
            self.multirun = True
        params: Config = {}
        if self.multirun:
            params = composed.hydra["sweeper"].get("params") or {}
        typed = list(self.overrides)
        overrides = []
        for key, value in params.items():
            if hydra_keys.is_for_hydra(key):
                raise UsageError(f"hydra.sweeper.params has {key}. Hydra's own keys cannot be swept.")
            stored = self._parse(f"{key}={value}")
            winner = next((one for one in typed if one.key == stored.key and not _merges(one)), None)
            if winner:
                typed.remove(winner)
            overrides.append(winner or stored)
        return overrides + typed

    def _chooses(self, override: Override) -> bool:
        return override.key != STEPS and self.is_choice(Setting(override, override.values[0]))

    def _parse(self, text: str) -> Override:
        override = parse(text, self.multirun, self.composer.options)
        if override.key == "metric" and all(isinstance(value, list) for value in override.values):
            return replace(override, key="metric.names")
        return override

    def _for_hydra(self, text: str) -> str:
        """A folder's name needs no inner quotes, as no other text does."""
        override = self._parse(text)
        if override.is_sweep:
            raise UsageError(f"{override.text}: Hydra's own keys cannot be swept. Give it one value.")
        if override.key not in FOLDER_KEYS or override.prefix == "~":
            return text
        return f"{override.key}={quoted(str(override.values[0]))}"


def check_count(count: int, subject: str, noun: str) -> None:
    """Refuses more jobs or candidates than the limit."""
    if count > limits.JOBS:
        raise UsageError(f"{subject} more than the limit of {limits.JOBS:,} {noun}. Use fewer values.")


def _merges(override: Override) -> bool:
    return any(isinstance(value, dict) for value in override.values)


def _without_repeats(overrides: Sequence[Override]) -> list[Override]:
    """A later value for a key replaces an earlier one. Mappings are merged instead."""
    kept: list[Override] = []
    for override in overrides:
        if not _merges(override):
            kept = [one for one in kept if one.key != override.key or _merges(one)]
        kept.append(override)
    return kept
