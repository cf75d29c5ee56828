"""The candidates of a nested selection."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from prexp.config import keys
from prexp.config.drafting import Draft, Drafter
from prexp.config.overrides import Override, Setting
from prexp.config.sweeping import check_count
from prexp.core import schema
from prexp.core.errors import UsageError, listing
from prexp.core.record import Candidate, flattened

SELECTABLE = ("preprocess", *schema.LEARNER_GROUPS, "decision", "calibration")


def expand_grid(job: Draft, settings: Sequence[Setting], drafter: Drafter) -> list[Candidate]:
    """Also takes out of the job the grid's keys that no candidate has, so that they leave no trace on it."""
    if keys.value_at(job.config, "selection.method") != "nested":
        return []
    grid = _checked_grid(job.config["selection"].get("grid"))
    fixed = [one for one in settings if one.key not in grid or isinstance(one.value, dict)]
    overrides = [Override(key, "", tuple(values), True, key) for key, values in grid.items()]
    candidates: dict[str, Candidate] = {}
    used = {one.key for one in job.applied}
    for values in product(*grid.values()):
        draft = drafter.draft([*fixed, *map(Setting, overrides, values)])
        if any(group in draft.config and group not in job.config for group in schema.LEARNER_GROUPS):
            raise UsageError(
                "selection.grid must keep to the job's kind of learner. Choose that kind for the job too."
            )
        setting = {one.key: one.value for one in draft.applied if one.override in overrides}
        sections = {name: draft.config[name] for name in SELECTABLE if name in draft.config}
        candidates.setdefault(repr(setting), Candidate(setting=setting, config=sections))
        used |= {one.key for one in draft.applied}

    searched = {key for candidate in candidates.values() for key in candidate.setting}
    used -= {f"{keys.GRID}.{key}" for key in grid if key not in searched}
    job.config["selection"]["grid"] = {key: values for key, values in grid.items() if key in searched}
    if not searched:  # there is nothing to choose between
        job.config["selection"] = {"method": "none"}
        job.choices = {
            group: name for group, name in job.choices.items() if not group.startswith("selection")
        }
        job.choices["selection"] = "none"
        used = {key for key in used if not key.startswith("selection")}
        candidates.clear()
    job.applied = [one for one in settings if one.key in used]
    return list(candidates.values())


def _checked_grid(written: object) -> dict[str, list[Any]]:
    grid = flattened(written) if isinstance(written, dict) else {}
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
    check_count(math.prod(map(len, grid.values())), "selection.grid has", "candidates")
    return grid
