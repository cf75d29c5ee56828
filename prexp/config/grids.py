"""The candidates of a nested selection."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from prexp.config import keys
from prexp.config.drafting import Draft, Drafter
from prexp.config.keys import Config
from prexp.config.overrides import Override, Setting
from prexp.config.sweeping import check_count
from prexp.core import schema
from prexp.core.errors import UsageError, listing
from prexp.core.record import Candidate, flattened

SELECTABLE = ("preprocess", *schema.LEARNER_GROUPS, "supervision", "decision", "calibration", "context")
_OF_THE_PROBLEM = ("supervision", "supervision.method", "supervision.hidden")  # all candidates have the same


def expand_grid(job: Draft, settings: Sequence[Setting], drafter: Drafter) -> list[Candidate]:
    """Also takes out of the job the grid's keys that no candidate has, so that they leave no trace on it."""
    grid = _checked_grid(job.config["selection"].get("grid"))
    points = drafts_on(grid, job, settings, drafter)
    searched = {key for setting, _ in points for key in setting}
    job.config["selection"]["grid"] = {key: values for key, values in grid.items() if key in searched}
    keep_used(
        job,
        settings,
        [draft for _, draft in points],
        [f"{keys.GRID}.{key}" for key in grid.keys() - searched],
    )
    if not searched:
        drop_selection(job)
        return []
    return [Candidate(setting=setting, config=selectable(draft.config)) for setting, draft in points]


def drafts_on(
    grid: Mapping[str, list[Any]], job: Draft, settings: Sequence[Setting], drafter: Drafter
) -> list[tuple[Config, Draft]]:
    """The job at each point of the grid, with that point's values of the keys that it has."""
    check_count(math.prod(map(len, grid.values())), "The selection has", "candidates")
    fixed = [one for one in settings if one.key not in grid or isinstance(one.value, dict)]
    overrides = [Override(key, "", tuple(values), True, key) for key, values in grid.items()]
    points: dict[str, tuple[Config, Draft]] = {}
    for values in product(*grid.values()):
        draft = drafter.draft([*fixed, *map(Setting, overrides, values)])
        if any(group in draft.config and group not in job.config for group in schema.LEARNER_GROUPS):
            raise UsageError(
                "A selection must keep to the job's kind of learner. Choose that kind for the job too."
            )
        setting = {one.key: one.value for one in draft.applied if one.override in overrides}
        points.setdefault(repr(setting), (setting, draft))
    return list(points.values())


def is_selectable(key: str) -> bool:
    return key.partition(".")[0] in SELECTABLE and key not in _OF_THE_PROBLEM


def check_selectable(key: str, owner: str) -> None:
    """`owner` is the grid or the space that holds the key."""
    if key in _OF_THE_PROBLEM:
        raise UsageError(f"{owner}.{key}: it must be the same for all candidates. Sweep it with -m.")
    if not is_selectable(key):
        raise UsageError(
            f"{owner}.{key}: a {owner.partition('.')[2]} may hold only keys of {listing(SELECTABLE)}. "
            "Sweep others with -m."
        )


def selectable(config: Config) -> Config:
    """The sections that a candidate may change."""
    return {name: config[name] for name in SELECTABLE if name in config}


def keep_used(
    job: Draft, settings: Sequence[Setting], drafts: Sequence[Draft], unused: Sequence[str]
) -> None:
    """A job has a use for a setting if one of its candidates has."""
    used = {one.key for draft in (job, *drafts) for one in draft.applied}.difference(unused)
    job.applied = [one for one in settings if one.key in used]


def drop_selection(job: Draft) -> None:
    """For a job that has nothing to choose between."""
    job.config["selection"] = {"method": "none"}
    job.choices = {group: name for group, name in job.choices.items() if not group.startswith("selection")}
    job.choices["selection"] = "none"
    job.applied = [one for one in job.applied if not one.key.startswith("selection")]


def _checked_grid(written: object) -> dict[str, list[Any]]:
    grid = flattened(written) if isinstance(written, dict) else {}
    if not grid:
        raise UsageError("selection=nested needs a grid, as in '+selection.grid.classifier.k=[1,3,5,9]'.")
    for key, values in grid.items():
        check_selectable(key, keys.GRID)
        if not isinstance(values, list) or not values:
            raise UsageError(
                f"selection.grid.{key} must be a list of values. Write it in brackets, as in [1,3,5]."
            )
    return grid
