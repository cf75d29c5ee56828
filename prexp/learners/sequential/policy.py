"""Learns which column to buy next, by fitted Q-iteration.

A state is the set of columns bought, with their values. A training row has all its columns, so it shows
what every action leads to from every state. A purchase only ever enlarges the set, so one backward sweep
over the sets reaches the fixed point.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from prexp.decisions.prices import Stakes
from prexp.learners.sequential.mixture import updated

Bought = tuple[int, ...]  # the positions of columns, in ascending order
STOP = -1
_SCOUTS = 1000  # rows on which the sets of columns are compared
_PATIENCE, _PROGRESS = 3, 1e-3
_GAP = -10.0  # below every code


@dataclass
class Process:
    """The Markov decision process, but for the rows."""

    stakes: Stakes
    class_weights: np.ndarray
    members: np.ndarray  # components × classes

    @property
    def prices(self) -> np.ndarray:
        return self.stakes.prices

    @property
    def free(self) -> Bought:
        return tuple(np.flatnonzero(self.prices == 0).tolist())

    def risks(self, beliefs: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """The expected charge for the best decision, which may be to reject."""
        weighted = (self.members * self.class_weights).T @ beliefs.T
        risks = self.stakes.charges.T @ weighted
        for entry, amount in zip(self.stakes.of_rows, amounts.T, strict=True):
            risks[entry.decision] += weighted[entry.truth] * amount
        return risks.min(axis=0, initial=np.inf if self.stakes.reject is None else self.stakes.reject)

    def state(self, bought: Bought, rows: "States") -> np.ndarray:
        """What a tree is told. It has nothing of any other column."""
        seen = np.nan_to_num(rows.codes[:, list(bought)], nan=_GAP)
        # In units of a price, since a tree has only 32 bits, and cannot tell small numbers apart.
        risks = np.arcsinh(self.risks(rows.beliefs, rows.amounts) / self.prices.max())
        return np.column_stack([risks, (rows.beliefs @ self.members)[:, 1:], seen]).astype(np.float32)


class States(NamedTuple):
    """Some rows, with what is believed of them so far."""

    codes: np.ndarray
    amounts: np.ndarray  # a column for each of the charges that a row has for itself
    beliefs: np.ndarray  # a column for each component

    def take(self, rows: np.ndarray | slice) -> "States":
        return States(*(part[rows] for part in self))


class Settings(NamedTuple):
    breadth: int  # how many sets of each size are states
    leaf_rows: int  # the fewest training rows that share an action
    caution: float  # the standard errors by which a purchase must pay


class Episodes(NamedTuple):
    """The training rows."""

    start: States  # from the free columns alone
    likelihoods: Sequence[np.ndarray]  # for each column: rows × components
    weights: np.ndarray

    def first(self, count: int) -> "Episodes":
        likelihoods = [one[:count] for one in self.likelihoods]
        return Episodes(self.start.take(slice(count)), likelihoods, self.weights[:count])

    def after(self, bought: Bought, free: Bought) -> States:
        beliefs = self.start.beliefs
        for column in bought:
            if column not in free:
                beliefs = updated(beliefs, self.likelihoods[column])
        return self.start._replace(beliefs=beliefs)


@dataclass
class Choice:
    """What to do with one set of columns in hand: an action for each leaf of a tree over their values."""

    tree: DecisionTreeRegressor
    actions: np.ndarray  # a column, or STOP


@dataclass
class Policy:
    process: Process
    sets: list[list[int]]  # those from which it ever buys, the smallest first
    choices: list[Choice]

    @classmethod
    def learnt(cls, process: Process, episodes: Episodes, settings: Settings) -> Self:
        free = process.free
        choices: dict[Bought, Choice] = {}
        costs: dict[Bought, np.ndarray] = {}  # what each row still pays from there on
        for layer in reversed(_promising_sets(process, episodes.first(_SCOUTS), settings.breadth)):
            later, costs = costs, {}
            for bought in layer:
                costs[bought], choice = _backed_up(process, episodes, bought, later, settings)
                if choice:
                    choices[bought] = choice
        reached = [free] if free in choices else []
        for bought in reached:  # which grows meanwhile
            following = (_with(bought, column) for column in np.unique(choices[bought].actions).tolist())
            reached += [one for one in following if one in choices and one not in reached]
        return cls(process, [list(bought) for bought in reached], [choices[bought] for bought in reached])

    def run(
        self, start: States, likelihoods: Callable[[int, np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's last belief, and the turn in which it bought each column, or 0.

        `start` is from the free columns. `likelihoods` is asked for a column of the rows that buy it.
        """
        beliefs = start.beliefs.copy()
        states = start._replace(beliefs=beliefs)
        turns = np.tile((self.process.prices == 0).astype(np.int16), (len(beliefs), 1))
        waiting = {self.process.free: [np.arange(len(beliefs))]}
        for bought, choice in zip(map(tuple, self.sets), self.choices, strict=True):
            if bought not in waiting:
                continue
            rows = np.concatenate(waiting.pop(bought))
            actions = choice.actions[choice.tree.apply(self.process.state(bought, states.take(rows)))]
            for column in np.unique(actions[actions != STOP]).tolist():
                buyers = rows[actions == column]
                beliefs[buyers] = updated(beliefs[buyers], likelihoods(column, buyers))
                turns[buyers, column] = len(bought) + 1
                waiting.setdefault(_with(bought, column), []).append(buyers)
        return beliefs, turns


def _with(bought: Bought, column: int) -> Bought:
    return tuple(sorted((*bought, column)))


def _backed_up(
    process: Process, episodes: Episodes, bought: Bought, later: dict[Bought, np.ndarray], settings: Settings
) -> tuple[np.ndarray, Choice | None]:
    """One Bellman backup: each row's cost from this set on, and the choice there, unless that is to stop."""
    states, weights = episodes.after(bought, process.free), episodes.weights
    risks = process.risks(states.beliefs, states.amounts)
    # For each purchase that helps some row, how much more than stopping it costs each row in the end.
    extras = {STOP: np.zeros(len(risks))}
    for column, price in enumerate(process.prices):
        if (after := later.get(_with(bought, column))) is not None and (price + after < risks).any():
            extras[column] = price + after - risks
    if len(extras) == 1:
        return risks, None
    outcomes, state = np.column_stack(list(extras.values())), process.state(bought, states)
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
        return risks, None
    return risks + outcomes[np.arange(len(risks)), taken], Choice(tree, actions)


def _promising_sets(process: Process, episodes: Episodes, breadth: int) -> list[list[Bought]]:
    """For each number of purchases, the `breadth` best sets, and for one purchase all of them.

    A set is as good as its rows' mean cost, had each stopped at the best point on the way to it. So a dear
    column is kept even if it is of use to only a few rows. It ends once larger sets have ceased to gain.
    """
    shares = episodes.weights / episodes.weights.sum()
    free, amounts = process.free, episodes.start.amounts
    layers, cheapest = [[free]], {free: process.risks(episodes.start.beliefs, amounts)}
    bests = [float(shares @ cheapest[free])]
    while len(bests) <= _PATIENCE or bests[-1 - _PATIENCE] - bests[-1] > _PROGRESS * (bests[0] - bests[-1]):
        found: dict[Bought, np.ndarray] = {}
        for bought in layers[-1]:
            beliefs = episodes.after(bought, free).beliefs
            for column in range(len(process.prices)):
                if column not in bought and (larger := _with(bought, column)) not in found:
                    risks = process.risks(updated(beliefs, episodes.likelihoods[column]), amounts)
                    found[larger] = np.minimum(cheapest[bought], process.prices[list(larger)].sum() + risks)
        if not found:
            break
        means = {bought: float(shares @ costs) for bought, costs in found.items()}
        layers.append(sorted(found, key=means.__getitem__)[: breadth if len(layers) > 1 else None])
        cheapest = found
        bests.append(means[layers[-1][0]])
    return layers
