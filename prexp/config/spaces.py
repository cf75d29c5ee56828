"""What selection=tuned searches: each learner's own `_space_`, as `selection.space` changes it."""

import re
from collections.abc import Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from pydantic import ValidationError

from prexp.config import grids, keys
from prexp.config.drafting import Draft, Drafter
from prexp.config.keys import OWN_SPACE, SPACE, WITH_SPACE, Config
from prexp.config.overrides import Setting
from prexp.config.validating import checked
from prexp.core import schema
from prexp.core.errors import UsageError, listing
from prexp.core.record import Candidate, flattened

Written = dict[str, Config | None]  # the keys of each range. None: not to be searched
_RANGE_KEY = re.compile(r"(.+?)\.(low|high|log|values|when\.[^.]+)")
_RANGED = ("preprocess", *WITH_SPACE)  # a list for any other key gives candidates, as in a grid
_ONLY_LISTED = ("", "_target_", "raw", "embed", "model", "revision", "white")  # settled before any fit
_EXAMPLE = "'selection.space.{}.C=tag(log,interval(0.01,100))'"


@dataclass(frozen=True)
class Searched:
    """A candidate's resolved config, with the space around it."""

    config: Config
    space: schema.Space
    tries_defaults: bool

    @classmethod
    def of(cls, config: Config, candidate: Candidate) -> "Searched":
        space = {key: schema.Range(**fields) for key, fields in candidate.space.items()}
        return cls(config, space, candidate.tries_defaults)

    @property
    def defaults(self) -> Config | None:
        """The config's own values of the keys that are searched, if they are to be tried."""
        values: Config = {}
        for key, allowed in self.space.items():
            owner, _, name = key.rpartition(".")
            if allowed.applies(values) and name in (keys.value_at(self.config, owner) or {}):
                values[key] = keys.value_at(self.config, key)
        return values if self.tries_defaults else None

    def at(self, values: Config) -> schema.JobConfig:
        config = self.config | deepcopy(grids.selectable(self.config))
        for key, value in values.items():
            keys.assign(config, key, deepcopy(value))
        return checked(config, config)


def without_own_space(config: Config) -> Config:
    """It is no parameter of the learner, and decides nothing unless it is searched."""
    learners = [group for group in WITH_SPACE if isinstance(config.get(group), dict)]
    return config | {
        group: {name: value for name, value in config[group].items() if name != OWN_SPACE}
        for group in learners
    }


def expand_space(job: Draft, settings: Sequence[Setting], drafter: Drafter) -> list[Candidate]:
    """A candidate for each learner that is to be tuned, and for each setting of the rule."""
    given = _written(job.config["selection"].get("space"), "", SPACE)
    grid = {key: _listed(key, fields) for key, fields in given.items() if fields and not _is_ranged(key)}
    ranged = {key: fields for key, fields in given.items() if key not in grid}
    points = grids.drafts_on(grid, job, settings, drafter)
    candidates = [_candidate(setting, draft, ranged, drafter) for setting, draft in points]
    searched = {key for one in candidates for key in (*one.setting, *one.space)}
    idle = tuple(f"{SPACE}.{key}." for key in given.keys() - searched if given[key])
    unused = [one.key for one in settings if f"{one.key}.".startswith(idle)]
    grids.keep_used(job, settings, [draft for _, draft in points], unused)
    nothing = "there is nothing to search. Give a range, as in " + _EXAMPLE.format(_learner_group(job)) + "."
    if not drafter.is_used("selection=tuned", None if searched else nothing):
        grids.drop_selection(job)
        return []
    return candidates


def as_range(fields: Config, name: str) -> schema.Range:
    """`name` is what a message calls it."""
    try:
        return schema.Range(**fields)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error") or f"{first['loc'][0]}: {first['msg'].lower()}"
        raise UsageError(f"{name}: {cause}.") from None


def _learner_group(draft: Draft) -> str:
    return next((group for group in schema.LEARNER_GROUPS if draft.config.get(group)), "classifier")


def _is_ranged(key: str) -> bool:
    section, _, rest = key.partition(".")
    grids.check_selectable(key, SPACE)
    return section in _RANGED and rest not in _ONLY_LISTED


def _listed(key: str, fields: Config) -> list[object]:
    allowed = as_range(fields, f"{SPACE}.{key}")
    if allowed.values is None or allowed.when:
        raise UsageError(f"{SPACE}.{key} takes only a list of values. Write it in brackets, as in [a,b].")
    return allowed.values


def _written(node: object, prefix: str, name: str) -> Written:
    """`prefix` is what its keys lack of their full names."""
    if node is not None and not isinstance(node, dict):
        raise UsageError(f"{name} must be a mapping from keys to their ranges. docs/tuning.md has examples.")
    found: Written = {}
    for flat, value in flattened(node or {}, prefix).items():
        if match := _RANGE_KEY.fullmatch(flat):
            key, field = match.groups()
            if field.startswith("when."):  # which names a key beside this one
                other = f"{key.rpartition('.')[0]}.{field.removeprefix('when.')}"
                field, value = "when", {other: value if isinstance(value, list) else [value]}
                value = (found.get(key) or {}).get("when", {}) | value
            found[key] = _changed(found.get(key), {field: value})
        elif value is None:
            found[flat] = None
        elif isinstance(value, list):
            found[flat] = _changed(found.get(flat), {"values": value})
        else:
            raise UsageError(
                f"{name}.{flat.removeprefix(prefix)}: a range is a list such as [1,3,5], or has the keys "
                "low, high and log. To give a key one value, set that key itself."
            )
    return found


def _changed(fields: Config | None, changes: Config) -> Config:
    """A list of values and a pair of ends take each other's place."""
    kept = dict(fields or {})
    if "values" in changes:
        kept = {"when": kept["when"]} if "when" in kept else {}
    elif changes.keys() & {"low", "high"}:
        kept.pop("values", None)
    return kept | changes


def _candidate(setting: Config, draft: Draft, given: Written, drafter: Drafter) -> Candidate:
    group = _learner_group(draft)
    section = draft.config.get(group) or {}
    given = {
        key: fields
        for key, fields in given.items()
        if drafter.is_used(f"The range of {key}", drafter.objection(draft.config, key))
    }
    if OWN_SPACE not in section and not given:
        raise UsageError(
            f"{section.get('_target_')} has no space for selection=tuned to search. Give it a {OWN_SPACE} "
            f"in its YAML file, or a range as in {_EXAMPLE.format(group)}."
        )
    typed = set(flattened({one.key: one.value for one in draft.applied}))
    own: Written = {}
    for owner in (group, "supervision"):
        name = f"{owner}.{OWN_SPACE}"
        own |= _written(keys.value_at(draft.config, name), f"{owner}.", name)
    written = {key: fields for key, fields in own.items() if fields and key not in draft.composed.fixed}
    for key, fields in given.items():
        if fields is None:
            written.pop(key, None)
        else:
            written[key] = _changed(own.get(key), fields)
        if fields and key in typed and any(one.startswith(f"{SPACE}.{key}") for one in typed):
            raise UsageError(f"{key} is given both a value and a range. Remove one of them.")
    space = _settled({key: fields for key, fields in written.items() if key not in typed}, draft.config)
    if referred := next((key for key in space if _is_referred_to(key, draft.config)), None):
        raise UsageError(
            f"Another key is interpolated from {referred}, so it cannot be searched. Use a grid."
        )
    return Candidate(
        setting=setting,
        config=grids.selectable(draft.config),
        space={key: allowed.model_dump(exclude_defaults=True) for key, allowed in space.items()},
        # They may lie outside a range that the user has given.
        tries_defaults=not any(given.get(key) for key in space),
    )


def _settled(written: dict[str, Config], config: Config) -> schema.Space:
    """In the order of their conditions, and without those that keys of one value have already decided."""
    ranges = {key: as_range(fields, f"The range of {key}") for key, fields in written.items()}
    space: schema.Space = {}
    for key in _in_order(ranges):
        allowed = ranges[key]
        for other in allowed.when.keys() - ranges.keys():
            if objection := keys.objection(config, other, False):
                raise UsageError(f"The range of {key} depends on {other}, but {objection}")
        if all(
            other in space or keys.value_at(config, other) in allowed.when[other] for other in allowed.when
        ):
            changes: Config = {
                "when": {other: allowed.when[other] for other in allowed.when if other in space}
            }
            if allowed.is_of_integers and isinstance(keys.value_at(config, key), float):
                changes["low"] = float(allowed.ends[0])
            space[key] = allowed.model_copy(update=changes)
    return space


def _in_order(ranges: schema.Space) -> Collection[str]:
    order = TopologicalSorter({key: list(allowed.when) for key, allowed in ranges.items()})
    try:
        return [key for key in order.static_order() if key in ranges]
    except CycleError as error:
        raise UsageError(
            f"The ranges of {listing(error.args[1][1:])} depend on each other. Remove a `when`."
        ) from None


def _is_referred_to(key: str, config: Config) -> bool:
    section, _, name = key.rpartition(".")
    return f"${{{key}}}" in repr(config) or f"${{.{name}}}" in repr(keys.value_at(config, section))
