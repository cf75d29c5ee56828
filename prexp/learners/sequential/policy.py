"""Learns which column to buy next, by fitted Q-iteration.

A state is the set of columns bought, with their values. A training row has all its columns, so it shows
what every action leads to from every state. A purchase only ever enlarges the set, so one backward sweep
over the sets reaches the fixed point.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from prexp.decisions.prices import Stakes
from prexp.learners.sequential.evidence import Bought, Observations

STOP = -1
_SCOUTS = 1000  # rows on which the sets of columns are compared
_PATIENCE, _PROGRESS = 3, 3e-3
_GAP = -10.0  # below every code


class Episodes(NamedTuple):
    """The Markov decision process of each of some rows."""

    stakes: Stakes
    priors: np.ndarray  # the classes' shares in use
    observations: Observations
    codes: np.ndarray  # rows × columns
    amounts: np.ndarray  # rows × the charges that a row has for itself

    def take(self, rows: np.ndarray) -> "Episodes":
        seen = self.observations.take(rows)
        return self._replace(observations=seen, codes=self.codes[rows], amounts=self.amounts[rows])

    def posteriors(self, bought: Bought, beliefs: np.ndarray | None = None) -> np.ndarray:
        """Classes × rows. The mixture's `beliefs` from those columns save time, if they are at hand."""
        beliefs = self.observations.beliefs(bought) if beliefs is None else beliefs
        return self.observations.posteriors(bought, beliefs, self.priors)

    def risks(self, posteriors: np.ndarray) -> np.ndarray:
        """The expected charge for each decision, of which the last may be to reject: decisions × rows."""
        stakes = self.stakes
        weighted = posteriors * stakes.class_weights(self.priors)[:, None] if stakes.balanced else posteriors
        risks = stakes.charges.T @ weighted
        for entry, amount in zip(stakes.of_rows, self.amounts.T, strict=True):
            risks[entry.decision] += weighted[entry.truth] * amount
        return risks if stakes.reject is None else np.vstack([risks, np.full(risks.shape[1], stakes.reject)])

    def state(self, bought: Bought, posteriors: np.ndarray) -> np.ndarray:
        """What a tree is told. It has nothing of any other column."""
        seen = np.nan_to_num(self.codes[:, [*self.observations.evidence.free, *bought]], nan=_GAP)
        # In units of a price, since a tree has only 32 bits, and cannot tell small numbers apart.
        risks = np.arcsinh(self.risks(posteriors).min(axis=0) / self.stakes.prices.max())
        return np.column_stack([risks, posteriors[1:].T, seen]).astype(np.float32)


class Settings(NamedTuple):
    breadth: int  # how many sets of each size are states
    leaf_rows: int  # the fewest training rows that share an action
    caution: float  # the standard errors by which a purchase must pay


@dataclass
class Choice:
    """What to do with one set of columns in hand: an action for each leaf of a tree over their values."""

    tree: DecisionTreeRegressor
    actions: np.ndarray  # a column, or STOP


@dataclass
class Policy:
    sets: list[list[int]]  # those from which it ever buys
    choices: list[Choice]

    @classmethod
    def learnt(cls, episodes: Episodes, weights: np.ndarray, settings: Settings) -> Self:
        """From training rows in a random order."""
        scouts = np.arange(min(_SCOUTS, len(weights)))
        choices: dict[Bought, Choice] = {}
        gains: dict[Bought, np.ndarray] = {}
        for layer in reversed(_promising_sets(episodes.take(scouts), weights[scouts], settings.breadth)):
            later, gains = gains, {}
            for bought in layer:
                gains[bought], choice = _backed_up(episodes, weights, bought, later, settings)
                if choice:
                    choices[bought] = choice
        reached: list[Bought] = [()] if () in choices else []
        for bought in reached:  # which grows meanwhile
            following = (_with(bought, column) for column in np.unique(choices[bought].actions).tolist())
            reached += [one for one in following if one in choices and one not in reached]
        return cls([list(bought) for bought in reached], [choices[bought] for bought in reached])

    def run(self, episodes: Episodes) -> tuple[np.ndarray, np.ndarray]:
        """Each row's last posteriors, and the turn in which it got each column (1 if free), or 0."""
        choices = dict(zip(map(tuple, self.sets), self.choices, strict=True))
        count = len(episodes.codes)
        last = np.empty((count, len(episodes.priors)))
        turns = np.tile((episodes.stakes.prices == 0).astype(np.int16), (count, 1))
        waiting: dict[Bought, list[np.ndarray]] = {(): [np.arange(count)]}
        while waiting:
            bought = min(waiting, key=len)
            rows = np.concatenate(waiting.pop(bought))
            own = episodes.take(rows)
            posteriors = own.posteriors(bought)
            last[rows] = posteriors.T
            if choice := choices.get(bought):
                actions = choice.actions[choice.tree.apply(own.state(bought, posteriors))]
                for column in np.unique(actions[actions != STOP]).tolist():
                    turns[rows[actions == column], column] = len(bought) + 2
                    waiting.setdefault(_with(bought, column), []).append(rows[actions == column])
        return last, turns


def _with(bought: Bought, column: int) -> Bought:
    return tuple(sorted((*bought, column)))


def _backed_up(
    episodes: Episodes,
    weights: np.ndarray,
    bought: Bought,
    later: dict[Bought, np.ndarray],
    settings: Settings,
) -> tuple[np.ndarray, Choice | None]:
    """One Bellman backup: the gains of this set, and the choice there, unless that is to stop.

    A set's gains are, for each decision and row, what the policy saves from there on over that decision.
    So a purchase is judged by the posteriors after it on both sides, and saves exactly nothing where it
    changes no decision. The plain difference of the two risks has the same mean, and far more noise.
    """
    posteriors = episodes.posteriors(bought)
    risks = episodes.risks(posteriors)
    regrets, decided = risks - risks.min(axis=0), (risks.argmin(axis=0), np.arange(len(weights)))
    # For each purchase that helps some row, how much more than stopping it costs each row in the end.
    extras = {STOP: np.zeros(len(weights))}
    for column, price in enumerate(episodes.stakes.prices):
        if (after := later.get(_with(bought, column))) is not None and (after[decided] > price).any():
            extras[column] = price - after[decided]
    if len(extras) == 1:
        return regrets, None
    outcomes, state = np.column_stack(list(extras.values())), episodes.state(bought, posteriors)
    tree = DecisionTreeRegressor(min_samples_leaf=settings.leaf_rows, random_state=0)
    leaves = tree.fit(state, outcomes[:, 1:] / np.abs(outcomes).max(), weights, check_input=False).apply(
        state
    )

    def by_leaf(values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(leaves, one, tree.tree_.node_count) for one in values.T])

    weighted = outcomes * weights[:, None]
    sums = by_leaf(weighted)
    means = sums[leaves] / by_leaf(weights[:, None])[leaves]
    # Of many noisy estimates the best is too good, so each is taken at the bad end of its interval.
    sums = sums + settings.caution * np.sqrt(by_leaf((weighted - means * weights[:, None]) ** 2))
    # A row is charged for the action that the other rows of its leaf choose, or its own luck would choose.
    taken = (sums[leaves] - weighted).argmin(axis=1)
    actions = np.array(list(extras))[sums.argmin(axis=1)]
    if (actions == STOP).all():
        return regrets, None
    return regrets - outcomes[np.arange(len(weights)), taken], Choice(tree, actions)


def _promising_sets(episodes: Episodes, weights: np.ndarray, breadth: int) -> list[list[Bought]]:
    """For each number of purchases, the `breadth` best sets, and for one purchase all of them.

    A set is as good as its rows' mean cost, had each stopped at the best point on the way to it. So a dear
    column is kept even if it is of use to only a few rows. It ends once larger sets have ceased to gain.
    """
    shares, prices, seen = weights / weights.sum(), episodes.stakes.prices, episodes.observations
    layers: list[list[Bought]] = [[()]]
    cheapest: dict[Bought, np.ndarray] = {(): episodes.risks(episodes.posteriors(())).min(axis=0)}
    bests = [float(shares @ cheapest[()])]
    while len(bests) <= _PATIENCE or bests[-1 - _PATIENCE] - bests[-1] > _PROGRESS * abs(bests[-1]):
        found: dict[Bought, np.ndarray] = {}
        for bought in layers[-1]:
            beliefs, spent = seen.beliefs(bought), prices[list(bought)].sum()
            for column in np.flatnonzero(prices).tolist():
                if column not in bought and (larger := _with(bought, column)) not in found:
                    risks = episodes.risks(episodes.posteriors(larger, beliefs * seen.likelihoods[column]))
                    found[larger] = np.minimum(cheapest[bought], spent + prices[column] + risks.min(axis=0))
        if not found:
            break
        means = {bought: float(shares @ costs) for bought, costs in found.items()}
        layers.append(sorted(found, key=means.__getitem__)[: breadth if len(layers) > 1 else None])
        cheapest = found
        bests.append(means[layers[-1][0]])
    return layers
