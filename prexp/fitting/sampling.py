"""Draws settings from spaces, by Optuna's ask and tell."""

import math
import warnings
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from prexp.core import schema
from prexp.core.digests import canonical

if TYPE_CHECKING:
    from optuna import Trial

_PLACE = "space"
_FIRST_ROUND, _LATER_ROUNDS = 16, 8  # their most trials


class Point(NamedTuple):
    place: int  # of its space
    values: dict[str, Any]
    trial: "Trial"


class Sampler:
    """What it draws depends only on the seed and on the losses that it has been told.

    It gives no point twice. So it ends short of the budget on a space that has fewer points.
    """

    def __init__(self, spaces: Sequence[schema.Space], budget: int, learns: bool, seed: int) -> None:
        import optuna

        self._spaces, self._budget, self._learns = spaces, budget, learns
        self._given: set[str] = set()
        self._repeats_left = 30 + 4 * budget
        self._random = optuna.samplers.RandomSampler(seed)
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            sampler: optuna.samplers.BaseSampler = self._random
            if learns:
                sampler = optuna.samplers.TPESampler(
                    seed=seed, n_startup_trials=1, multivariate=True, group=True, constant_liar=True
                )
            self._study = optuna.create_study(sampler=sampler)
        optuna.logging.set_verbosity(verbosity)

    @property
    def round_size(self) -> int:
        """How many points to ask for before telling of any."""
        left = self._budget - len(self._given)
        if not self._learns:
            return left
        if not self._given:
            return min(_FIRST_ROUND, math.ceil(self._budget / 2))
        return min(left, _LATER_ROUNDS, math.ceil(self._budget / 4))

    def count(self, place: int, values: dict[str, Any]) -> bool:
        """Takes a point off the budget, which may be one that it has not drawn. False for a repeat."""
        before = len(self._given)
        self._given.add(canonical([place, values]))
        return len(self._given) > before

    def ask(self) -> Point | None:
        own, point = self._study.sampler, None
        while self._repeats_left > 0 and not (point := self._new()):
            self._study.sampler = self._random  # TPE would go on offering its favourite
        self._study.sampler = own
        return point

    def ask_like(self, point: Point, free: Collection[str]) -> Point | None:
        """The same but for the `free` keys. None if that gives a repeat."""
        names = {_name(point.place, key) for key in free}
        self._study.enqueue_trial(
            {name: one for name, one in point.trial.params.items() if name not in names}
        )
        return self._new()

    def tell(self, point: Point, loss: float) -> None:
        """A point without a loss counts as the worst."""
        self._study.tell(point.trial, math.inf if math.isnan(loss) else loss)

    def _new(self) -> Point | None:
        from optuna.trial import TrialState

        trial = self._study.ask()
        place = trial.suggest_categorical(_PLACE, range(len(self._spaces)))
        values: dict[str, Any] = {}
        for key, allowed in self._spaces[place].items():
            if allowed.applies(values):
                values[key] = _drawn(trial, _name(place, key), allowed)
        if self.count(place, values):
            return Point(place, values, trial)
        self._study.tell(trial, state=TrialState.FAIL)
        self._repeats_left -= 1
        return None


def _name(place: int, key: str) -> str:
    return f"{place} {key}"


def _drawn(trial: "Trial", name: str, allowed: schema.Range) -> object:
    if allowed.values:
        # By position, since Optuna takes no list or mapping as a value.
        return allowed.values[trial.suggest_categorical(name, range(len(allowed.values)))]
    low, high = allowed.ends
    if allowed.is_of_integers:
        return trial.suggest_int(name, low, high, log=allowed.log)
    return allowed.rounded(trial.suggest_float(name, low, high, log=allowed.log))
