"""Makes a search's trials into recipes, in the way that the candidates themselves were made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from prexp.config.building import Builder
from prexp.config.spaces import Searched
from prexp.core import schema
from prexp.core.component import Component
from prexp.core.digests import canonical
from prexp.core.errors import UsageError, counted
from prexp.fitting.recipe import Recipe
from prexp.fitting.search import Setting, Tuning
from prexp.runner import recipes, supervising

# Gives drafts, with their configs, the calibration that they need.
Calibrating = Callable[[Sequence[Recipe], Sequence[schema.JobConfig]], list[Recipe]]


@dataclass(eq=False)
class Variations:
    """It travels to the workers, where each training part has its own search."""

    builder: Builder
    searched: Sequence[Searched]
    drafts: Sequence[Recipe]
    configs: Sequence[schema.JobConfig]
    calibrating: Calibrating
    _parts: dict[str, Component] = field(default_factory=dict)

    def recipe_at(self, place: int, values: Setting) -> Recipe:
        config, start = self.searched[place].at(values), self.drafts[place]
        assert start.outer
        if start.supervision.method == "supervised":
            config = supervising.as_baseline(config)
        draft = recipes.drafted(supervising.as_fitted(config), start.outer, self._component)
        draft = replace(draft, code=start.code, context=start.context)
        return self.calibrating([*self.drafts, draft], [*self.configs, config])[-1]

    def _component(self, config: schema.Estimator, key: str) -> Component:
        if (content := canonical(config)) not in self._parts:
            self._parts[content] = Component(config, self.builder.estimator(config, key))
        return self._parts[content]


def tuning_of(selection: schema.TunedSelection, variations: Variations, fewest_rows: int) -> Tuning:
    """Refuses a range whose ends are no values of its key. `fewest_rows` is of an inner training part."""
    if selection.budget < len(variations.searched):
        raise UsageError(
            f"selection.budget={selection.budget} is too few trials for "
            f"{counted(len(variations.searched), 'candidate')}. Raise it."
        )
    spaces, defaults = [], []
    for place, searched in enumerate(variations.searched):
        for key, allowed in searched.space.items():
            conditions = {other: values[0] for other, values in allowed.when.items()}
            for end in allowed.ends:
                variations.recipe_at(place, conditions | {key: end})
        needs = variations.drafts[place].adapter.fewest_rows()
        counts = {f"{variations.configs[place].learner_group}.{name}" for name in needs}
        spaces.append(
            {key: _up_to(fewest_rows, one) if key in counts else one for key, one in searched.space.items()}
        )
        defaults.append(searched.defaults if max(needs.values(), default=0) <= fewest_rows else None)
    return Tuning(tuple(spaces), tuple(defaults), variations.recipe_at, selection.search, selection.budget)


def _up_to(rows: int, allowed: schema.Range) -> schema.Range:
    if not allowed.is_of_integers:
        return allowed
    low, high = allowed.ends
    return allowed.model_copy(update={"high": max(low, min(high, rows))})
