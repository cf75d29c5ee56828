"""From overrides to the config of every job."""

import math
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from prexp.config import keys
from prexp.config.composer import INNER_SPLITTER, Composed, Composer
from prexp.config.overrides import Override, parse
from prexp.config.resolving import checked, resolved, without_secrets
from prexp.core import limits, schema
from prexp.core.errors import UsageError, listing
from prexp.core.record import Candidate, flattened

SELECTABLE = ("preprocess", *schema.LEARNER_GROUPS, "decision", "calibration")
_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")


@dataclass
class Spec:
    """One job. `recorded` and `candidates` hold no secret; `config` and `grid` are what runs."""

    config: schema.JobConfig
    recorded: dict[str, Any]
    choices: dict[str, str]
    varied: dict[str, Any]
    candidates: list[Candidate] = field(default_factory=list)
    grid: list[tuple[dict[str, Any], schema.JobConfig]] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        config: dict[str, Any],
        choices: dict[str, str],
        varied: dict[str, Any],
        candidates: Sequence[Candidate],
    ) -> "Spec":
        real, recorded = resolved(config)
        spec = cls(checked(real), recorded, choices, without_secrets(varied))
        for candidate in candidates:
            real, recorded = resolved(config | candidate.config)
            spec.grid.append((candidate.setting, checked(real)))
            sections = {name: recorded[name] for name in SELECTABLE if name in recorded}
            spec.candidates.append(Candidate(setting=candidate.setting, config=sections))
        return spec


class Setting(NamedTuple):
    override: Override
    value: Any


class Study:
    """All that one invocation asks for."""

    def __init__(self, composer: Composer, arguments: Sequence[str], multirun: bool) -> None:
        self.composer, self.multirun = composer, multirun
        own = [text for text in arguments if not _is_for_hydra(text)]
        composer.hydra_overrides = [text for text in arguments if _is_for_hydra(text)]
        overrides = [self._parse(text) for text in own]
        self._folders = {one.key: one.values[0] for one in overrides if one.key in _FOLDERS}
        self._overrides = [one for one in overrides if one.key not in _FOLDERS]
        self.first_groups = self._groups([Setting(one, one.values[0]) for one in self._overrides])
        self._objections: dict[str, str | None] = {}

    @property
    def composed(self) -> Composed:
        return self.composer.compose(self.first_groups)

    def configs(self) -> list[tuple[dict[str, Any], dict[str, str], dict[str, Any], list[Candidate]]]:
        """For each job: its unresolved config, its groups' options, what varies, and its candidates."""
        jobs: dict[str, Any] = {}
        for settings in self._combinations():
            config, choices, applied = self._build(settings)
            varied = {one.override.key: one.value for one in applied if len(one.override.values) > 1}
            candidates = self._candidates(config, settings)
            varied |= {
                one.override.key: one.value
                for one in settings
                if candidates and len(one.override.values) > 1 and one.override.key.startswith(SELECTABLE)
            }
            # A key that only some classifiers have must not repeat the jobs of the others.
            jobs.setdefault(repr(varied), (config, choices, varied, candidates))
        for key, objection in self._objections.items():
            if objection:
                raise UsageError(f"{key}: {objection}")
        return list(jobs.values())

    def specs(self) -> list[Spec]:
        return [Spec.of(*job) for job in self.configs()]

    def folder(self, sweep: str, first: Spec) -> Path | None:
        """The output folder, if the user has named one."""
        node = OmegaConf.to_container(self.composed.whole.hydra)
        assert isinstance(node, dict)
        for key in _FOLDERS[:: -1 if self.multirun else 1]:
            text = str(self._folders.get(key) or node[key.split(".")[1]]["dir"])
            if text != "outputs/${invocation:}":
                whole = OmegaConf.create(
                    {**first.recorded, "hydra": node, "dir": text.replace("${invocation:}", sweep)}
                )
                try:
                    return Path(whole.dir).expanduser().resolve()
                except OmegaConfBaseException as error:
                    raise UsageError(
                        f"{key}: {str(error).splitlines()[0]}. Check what it refers to."
                    ) from error
        return None

    def _parse(self, text: str) -> Override:
        override = parse(text, self.multirun, self.composer.options)
        if override.key == "metric" and all(isinstance(value, list) for value in override.values):
            return replace(override, key="metric.names")
        if override.prefix == "~" and self.composer.is_group(override.key):
            return replace(override, values=(None,))
        return override

    def _combinations(self) -> Iterator[list[Setting]]:
        experiments = next((one for one in self._overrides if one.key == "experiment"), None)
        for name in experiments.values if experiments else (None,):
            hydra = self.composer.compose(
                self.first_groups | ({"experiment": name} if name else {})
            ).whole.hydra
            if not hydra.sweeper._target_.endswith("BasicSweeper"):
                raise UsageError(
                    "prexp has its own sweeper. Remove hydra/sweeper, and tune with selection=nested."
                )
            self.multirun |= getattr(hydra.mode, "name", None) == "MULTIRUN"
            sweeper: Any = OmegaConf.to_container(hydra.sweeper)
            params = sweeper.get("params") if self.multirun else None
            stored = [self._parse(f"{key}={value}") for key, value in (params or {}).items()]
            overrides = list({one.key: one for one in (*stored, *self._overrides)}.values())
            if not self.multirun and (swept := next((one for one in overrides if one.is_sweep), None)):
                raise UsageError(
                    f"{swept.text} has several values. Add -m to sweep them, or write a list in [brackets]."
                )
            choices = [(name,) if one is experiments else one.values for one in overrides]
            _check_count(
                math.prod(map(len, choices)) * len(experiments.values if experiments else "1"),
                "The sweep has",
                "jobs",
            )
            for values in product(*choices):
                yield list(map(Setting, overrides, values))

    def _groups(self, settings: Sequence[Setting]) -> dict[str, Any]:
        groups = {one.override.key: one.value for one in settings if self.composer.is_group(one.override.key)}
        if any(
            override.key == "selection" and override.is_sweep and value == "none"
            for override, value in settings
        ):
            groups.pop(INNER_SPLITTER, None)
        return groups

    def _build(self, settings: Sequence[Setting]) -> tuple[dict[str, Any], dict[str, str], list[Setting]]:
        """The config, the groups' options, and the settings that this job has a use for."""
        groups = self._groups(settings)
        composed = self.composer.compose(groups)
        for group in self.composer.groups:
            if isinstance(option := composed.config.get(group), str):
                raise UsageError(
                    f"In a file, `{group}: {option}` does not choose an option. "
                    f"Write `- override /{group}: {option}` under `defaults:`."
                )
        chosen = [group for group in schema.LEARNER_GROUPS if groups.get(group)]
        if len(chosen) > 1:
            raise UsageError(f"A job has one learner, and this has a {' and a '.join(chosen)}. Remove one.")
        learner = next(
            (group for group in (*chosen, *schema.LEARNER_GROUPS) if composed.config.get(group)), None
        )
        untouched = (
            not any(one.override.key.startswith("splitter") for one in settings)
            and "experiment" not in composed.choices
        )
        if learner == "clusterer" and untouched and composed.choices.get("splitter") == "kfold":
            composed = self.composer.compose(groups | {"splitter": "whole"})
        unused = set(schema.LEARNER_GROUPS) - {learner}
        config = {key: deepcopy(value) for key, value in composed.config.items() if key not in unused}
        choices = {group: option for group, option in composed.choices.items() if group not in unused}
        applied = {one.override.key for one in settings if one.override.key in groups}
        for override, value in sorted(settings, key=lambda one: not one.override.key.endswith("._target_")):
            key = override.key
            if self.composer.is_group(key):
                continue
            if key == f"{learner}._target_":  # another class takes other parameters
                config[str(learner)], choices[str(learner)] = (
                    {"_target_": value},
                    str(value).rpartition(".")[2],
                )
            replaced = any(one.override.key == key.partition(".")[0] + "._target_" for one in settings)
            objection = keys.objection(config, key, replaced or override.prefix.startswith("+"))
            self._objections[key] = objection and self._objections.get(key, objection)
            if not objection:
                keys.assign(config, key, deepcopy(value), delete=override.prefix == "~")
                applied.add(key)
        return config, choices, [one for one in settings if one.override.key in applied]

    def _candidates(self, config: dict[str, Any], settings: Sequence[Setting]) -> list[Candidate]:
        selection = config.get("selection")
        if not isinstance(selection, dict) or selection.get("method") != "nested":
            return []
        grid = flattened(selection["grid"]) if isinstance(selection.get("grid"), dict) else {}
        if not grid:
            raise UsageError("selection=nested needs a grid, as in '+selection.grid.classifier.k=[1,3,5,9]'.")
        for key, values in grid.items():
            if key.partition(".")[0] not in SELECTABLE:
                raise UsageError(
                    f"selection.grid.{key}: a grid may hold only keys of {listing(SELECTABLE)}. "
                    "Sweep others with -m."
                )
            if not isinstance(values, list) or not values:
                raise UsageError(
                    f"selection.grid.{key} must be a list of values. Write it in brackets, as in [1,3,5]."
                )
        _check_count(math.prod(map(len, grid.values())), "selection.grid has", "candidates")
        fixed = [one for one in settings if one.override.key not in grid]
        overrides = [Override(key, "", tuple(values), True, key) for key, values in grid.items()]
        candidates: dict[str, Candidate] = {}
        for values in product(*grid.values()):
            built, _, applied = self._build([*fixed, *map(Setting, overrides, values)])
            setting = {one.override.key: one.value for one in applied if one.override.key in grid}
            if next(group for group in schema.LEARNER_GROUPS if group in built) not in config:
                raise UsageError(
                    "selection.grid must keep to the job's kind of learner. Choose that kind for the job too."
                )
            sections = {name: built[name] for name in SELECTABLE if name in built}
            candidates.setdefault(repr(setting), Candidate(setting=setting, config=sections))
        return list(candidates.values())


def _is_for_hydra(text: str) -> bool:
    key = text.lstrip("+~").partition("=")[0]
    return key.startswith(("hydra.", "hydra/")) and key not in _FOLDERS


def _check_count(count: int, subject: str, noun: str) -> None:
    if count > limits.JOBS:
        raise UsageError(f"{subject} more than the limit of {limits.JOBS:,} {noun}. Use fewer values.")
