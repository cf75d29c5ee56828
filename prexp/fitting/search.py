"""Which settings a selection tries. A search is asked for a round of trials, and told their losses."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from prexp.core import schema
from prexp.core.split import Split
from prexp.fitting.recipe import Recipe
from prexp.fitting.sampling import Point, Sampler

Setting = dict[str, Any]  # by dotted key
_TRIALS_A_FIT = 3  # where some keys of a space are shared parameters
_THINNING = 3  # halving keeps one trial in so many, and gives it so many times the rows
_FEWEST_ROWS, _FEWEST_OF_A_CLASS = 100, 10


class Trial(NamedTuple):
    place: int  # of the candidate that it varies
    setting: Setting
    recipe: Recipe


class Round(NamedTuple):
    trials: Sequence[Trial]
    share: float = 1.0  # of each inner training part


class Search(Protocol):
    def ask(self) -> Round | None:
        """None once it has ended."""

    def tell(self, losses: np.ndarray) -> None:
        """One for each trial of the last round. NaN where there is none."""


@dataclass(frozen=True)
class Tuning:
    """Each tuple has an entry for each candidate of the selection."""

    spaces: tuple[schema.Space, ...]
    defaults: tuple[Setting | None, ...]  # the candidate's own values of its space's keys, if they may win
    recipe_at: Callable[[int, Setting], Recipe]  # a candidate with other values
    method: str
    budget: int

    def search(self, candidates: Sequence[Trial], split: Split, classes: int) -> Search:
        sampling = Sampling(self, candidates, self.method == "tpe", split.seed)
        if self.method != "halving":
            return sampling
        return Halving(sampling, split.train_size / max(_FEWEST_ROWS, _FEWEST_OF_A_CLASS * classes))


class Grid:
    def __init__(self, candidates: Sequence[Trial]) -> None:
        self._next: Round | None = Round(candidates)

    def ask(self) -> Round | None:
        return self._next

    def tell(self, losses: np.ndarray) -> None:
        self._next = None


class Sampling:
    """Begins with the defaults, so that only a better setting takes their place."""

    def __init__(self, tuning: Tuning, candidates: Sequence[Trial], learns: bool, seed: int) -> None:
        self._tuning, self._candidates = tuning, candidates
        self._sampler = Sampler(tuning.spaces, tuning.budget, learns, seed)
        self._defaults = [(place, own) for place, own in enumerate(tuning.defaults) if own is not None]
        self._points: list[Point] = []

    def ask(self) -> Round | None:
        size = self._sampler.round_size
        defaults, self._defaults = self._defaults, []
        for place, values in defaults:
            self._sampler.count(place, values)
        self._points = self._drawn(size - len(defaults))
        drawn = [(point.place, point.values) for point in self._points]
        trials = [
            Trial(place, self._candidates[place].setting | values, self._tuning.recipe_at(place, values))
            for place, values in (*defaults, *drawn)
        ]
        return Round(trials) if trials else None

    def tell(self, losses: np.ndarray) -> None:
        for point, loss in zip(self._points, losses[len(losses) - len(self._points) :], strict=True):
            self._sampler.tell(point, float(loss))

    def _drawn(self, count: int) -> list[Point]:
        """After a point come others that its fit serves too."""
        points: list[Point] = []
        while len(points) < count and (point := self._sampler.ask()):
            points.append(point)
            shared = self._candidates[point.place].recipe.variant
            free = [key for key in point.values if _learners_param(key) in shared]
            for _ in range(min(_TRIALS_A_FIT - 1, count - len(points)) if free else 0):
                if sibling := self._sampler.ask_like(point, free):
                    points.append(sibling)
        return points


def _learners_param(key: str) -> str | None:
    group, _, name = key.partition(".")
    return name if group in schema.LEARNER_GROUPS else None


class Halving:
    """Tries many settings on few rows, and the best third of them on three times as many, up to all."""

    def __init__(self, sampling: Sampling, most_reduction: float) -> None:
        first = sampling.ask()
        assert first
        self._trials = first.trials
        reduction = max(1.0, min(most_reduction, len(self._trials) - 1))
        self._rungs_left = math.floor(math.log(reduction, _THINNING) + 1e-9)

    def ask(self) -> Round | None:
        return Round(self._trials, 1 / _THINNING**self._rungs_left) if self._rungs_left >= 0 else None

    def tell(self, losses: np.ndarray) -> None:
        best = np.argsort(losses, kind="stable")[: math.ceil(len(losses) / _THINNING)]
        self._trials = [self._trials[number] for number in sorted(best)]
        self._rungs_left -= 1
