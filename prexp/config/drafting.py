"""Applies one job's settings to the composed config."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from prexp.config import keys, own_parts
from prexp.config.composer import INNER_SPLITTER, Choice, Composed
from prexp.config.inner_splitter import follow_outer, settle_inner
from prexp.config.keys import Config
from prexp.config.overrides import Setting
from prexp.config.python_parts import STEPS, Part
from prexp.config.sweeping import Sweep
from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.core.settings import shown

if TYPE_CHECKING:
    from prexp.config.building import Builder

_TARGET = "._target_"
_SEARCH_KEYS = ("selection.budget", "selection.search")
_FUNCTIONS = ("dataset", "metric.")  # these parts are called, and `Builder` checks their arguments


@dataclass
class Draft:
    """A job's config, with no interpolation resolved."""

    composed: Composed
    config: Config
    choices: dict[str, str]  # the option of each group
    applied: list[Setting]  # the settings that this job has a use for


class Drafter:
    """A key that a job lacks is left out of that job. Only one that every job lacks is an error."""

    def __init__(self, sweep: Sweep, given: Mapping[str, object]) -> None:
        self._sweep = sweep
        self._given = given
        self._objections: dict[str, str | None] = {}

    def draft(self, settings: Sequence[Setting]) -> Draft:
        """The groups are chosen first, then the parts, then all other keys in their order."""
        draft = self._composed(settings)
        values = [one for one in settings if not self._sweep.is_choice(one)]
        used = [one for one in settings if self._sweep.is_choice(one)]
        if INNER_SPLITTER not in draft.choices:
            used = [one for one in used if one.key != INNER_SPLITTER or one.value is None]
        chooses_inner = any(one.key == INNER_SPLITTER for one in used)
        if not chooses_inner and "splitter" not in map(_section_named, values):
            follow_outer(draft.config, draft.choices)
        for setting in sorted(values, key=_turn):
            objection = self._apply(draft, setting, values)
            if self.is_used(setting.key, objection):
                used.append(setting)
        settle_inner(draft.config, [one.key for one in values])
        draft.applied = [one for one in settings if any(one is other for other in used)]
        return draft

    def is_used(self, key: str, objection: str | None) -> bool:
        """Notes why a job has no use for the key, if it has none."""
        if objection is None or key not in self._objections:
            self._objections[key] = objection
        return objection is None

    def objection(self, config: Config, key: str) -> str | None:
        """Why the config cannot have the key, which may be any parameter of a part."""
        return keys.objection(config, key, False, self._ask_part)

    def refuse_unused_keys(self) -> None:
        """To be called once every job is drafted."""
        for key, objection in self._objections.items():
            if objection:
                raise UsageError(f"{key}: {objection}")

    def _composed(self, settings: Sequence[Setting]) -> Draft:
        composer = self._sweep.composer
        groups = self._sweep.groups(settings)
        composed = composer.compose(groups)
        _check_groups(composed, groups, composer.groups)
        learner = _learner_group(composed, groups, settings)
        is_untouched = "experiment" not in composed.choices and not any(
            one.key.startswith("splitter") for one in settings
        )
        if learner == "clusterer" and is_untouched and composed.choices.get("splitter") == "kfold":
            composed = composer.compose(groups | {"splitter": Choice("whole")})
        unused = set(schema.LEARNER_GROUPS) - {learner}
        config = {key: deepcopy(value) for key, value in composed.config.items() if key not in unused}
        choices = {group: option for group, option in composed.choices.items() if group not in unused}
        return Draft(composed, config, choices, [])

    def _apply(self, draft: Draft, setting: Setting, others: Sequence[Setting]) -> str | None:
        """Gives the reason where the job has no use for the setting."""
        key, value = setting.key, setting.value
        if section := _section_named(setting):
            return _name_part(draft, section, setting)
        if isinstance(value, Part):
            keys.assign(draft.config, key, _added(draft.config, key, value))
            return None
        is_plain = keys.value_at(draft.config, "selection.method") == "none"
        if key in _SEARCH_KEYS and is_plain and not any(one.override.interval for one in others):
            return "it is for a search. Add selection=tuned, or sweep an interval()."
        is_deletion = setting.override.prefix == "~"
        given = tuple(f"{one.key}." for one in others if isinstance(one.value, Part) and one.value.config)
        is_given = key.startswith(given)
        is_argument = key.startswith(tuple(filter(None, map(_new_part_prefix, others))))
        adding = setting.override.prefix.startswith("+") or is_argument
        adding = adding or (is_given and key.startswith(_FUNCTIONS))
        ask_part = self._ask_part if is_given or "__" in key else None
        if objection := keys.objection(draft.config, key, adding, ask_part):
            return objection
        if is_deletion and value is not None and value != keys.value_at(draft.config, key):
            return f"its value is not {shown(value)}. To delete it whatever it is, write ~{key}."
        keys.assign(draft.config, key, deepcopy(value), delete=is_deletion)
        return None

    def _ask_part(self, config: Config, name: str) -> str | None:
        return self._builder.objection(config, name)

    @cached_property
    def _builder(self) -> "Builder":
        from prexp.config.building import Builder  # it imports scikit-learn

        return Builder(self._given)


def _turn(setting: Setting) -> int:
    if isinstance(setting.value, Part):
        return 0
    return 1 if setting.key.endswith(_TARGET) or _section_named(setting) else 2


def _section_named(setting: Setting) -> str | None:
    """The section in which the setting puts a part in the place of the group's option, if it does."""
    key, value = setting.key, setting.value
    if isinstance(value, Part):
        names_part = value.config is not None
    else:
        names_part = own_parts.names_part(value) or key.endswith(_TARGET)
    section = key.removesuffix(_TARGET)
    if names_part and section in own_parts.SECTIONS and setting.override.prefix != "~":
        return section
    return None


def _new_part_prefix(setting: Setting) -> str | None:
    """What the keys of a part begin with, where the setting types its `_target_`. They need no `+`."""
    if setting.key.endswith(_TARGET) or own_parts.names_part(setting.value):
        return setting.key.removesuffix(_TARGET) + "."
    return None


def _name_part(draft: Draft, section: str, setting: Setting) -> str | None:
    present = keys.value_at(draft.config, section)
    if section == INNER_SPLITTER and present is None:
        return "it is for nested selection. Add selection=nested."
    value = setting.value
    if isinstance(value, Part):
        part, name = value.config or {}, value.name
    else:
        part = value if isinstance(value, dict) else {"_target_": value}
        name = own_parts.short_name(part["_target_"])
    keys.put(draft.config, section, own_parts.kept_for_another_part(section, present) | deepcopy(part))
    draft.choices[section] = name
    return None


def _added(config: Config, key: str, part: Part) -> object:
    """A part's steps or functions, beside those that the config has. Its steps come last."""
    present = keys.value_at(config, key) or {}
    if isinstance(present, list):
        present = {str(position): step for position, step in enumerate(present)}
    added = deepcopy(part.config or {})
    if key == STEPS and (taken := added.keys() & present.keys()):
        raise UsageError(
            f"{key} already has a step named {min(taken)}. Give yours another name in a Pipeline."
        )
    keys.put(config, key, {name: one for name, one in present.items() if name not in added})
    return added


def _check_groups(composed: Composed, groups: Mapping[str, Choice], known: Sequence[str]) -> None:
    for group in known:
        if isinstance(option := composed.config.get(group), str):
            raise UsageError(
                f"In a file, `{group}: {option}` does not choose an option. "
                f"Write `- override /{group}: {option}` under `defaults:`."
            )
    for group, file in composed.replaced_by.items():
        if group in groups and group != "preprocess":
            raise UsageError(
                f"{group}={shown(groups[group].option)} has no effect, as {file} sets {group}._target_. "
                f"Move that part to a file of its own in conf/{group.rpartition('.')[2]}/."
            )


def _learner_group(
    composed: Composed, groups: Mapping[str, Choice], settings: Sequence[Setting]
) -> str | None:
    """What is asked for wins over what the config files have."""
    asked = {group for group, choice in groups.items() if choice.option and choice.prefix != "~"}
    asked |= set(filter(None, map(_section_named, settings)))
    chosen = [group for group in schema.LEARNER_GROUPS if group in asked]
    if len(chosen) > 1:
        raise UsageError(f"A job has one learner, and this has a {' and a '.join(chosen)}. Remove one.")
    in_files = [group for group in schema.LEARNER_GROUPS if composed.config.get(group)]
    return next(iter(chosen + in_files), None)
