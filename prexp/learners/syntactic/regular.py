"""A regular grammar that is inferred from strings: a nonterminal stands for the last few symbols.

With no smoothing it is the k-testable grammar of the strings. Smoothing blends each nonterminal's rules with
those of a shorter memory, in the way of Witten and Bell.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from prexp.learners.syntactic.grammar import Symbols
from prexp.learners.syntactic.rules import EMPTY

_EDGE, _NEW = 0, 1  # the codes for either end of a string, and for any symbol that training lacked
_RULES_SHOWN, _SYMBOLS_SHOWN = 40, 10


class Alphabet:
    """The symbols of all the classes' training strings."""

    def __init__(self, strings: Sequence[Symbols], unit: str) -> None:
        counts = Counter(chain.from_iterable(strings))
        self.symbols, self.separator = ["", "?", *sorted(counts)], " " if unit == "words" else ""
        # Good and Turing: new symbols are to be expected as long as some have been seen only once.
        self.is_open = 1 in counts.values()

    def __len__(self) -> int:
        return len(self.symbols)

    def evenly(self) -> np.ndarray:
        """A probability for each code."""
        chances = np.ones(len(self))
        chances[_NEW] = self.is_open
        return chances / chances.sum()

    def coded(self, strings: Sequence[Symbols]) -> "_Coded":
        codes = {symbol: code for code, symbol in enumerate(self.symbols) if code > _NEW}
        lengths = np.fromiter(map(len, strings), int, len(strings))
        flat = np.fromiter(map(codes.get, chain.from_iterable(strings), repeat(_NEW)), int, lengths.sum())
        ends = np.cumsum(lengths)
        owners = np.repeat(np.arange(len(strings)), lengths + 1)
        firsts = ends - lengths + np.arange(len(strings))
        return _Coded(np.insert(flat, ends, _EDGE), owners, np.arange(len(owners)) - firsts[owners])


class _Coded(NamedTuple):
    """Strings one after the other, each with an edge at its end."""

    codes: np.ndarray
    owners: np.ndarray
    positions: np.ndarray  # within the string

    def back(self, steps: int) -> np.ndarray:
        return np.where(self.positions >= steps, np.roll(self.codes, steps), _EDGE)


@dataclass
class _Level:
    """What was seen with one length of memory. A key is a number times the alphabet's size, plus a code."""

    states: np.ndarray  # the keys of a state one level down, with the symbol before it
    totals: np.ndarray  # for each state
    varieties: np.ndarray  # how many different symbols have followed each state
    rules: np.ndarray  # the keys of a state, with the symbol after it
    counts: np.ndarray  # for each rule


class Regular:
    def __init__(self, alphabet: Alphabet, memory: int, smoothing: float) -> None:
        self.alphabet, self.memory, self.smoothing = alphabet, memory, smoothing

    def fit(self, strings: Sequence[Symbols], weights: np.ndarray) -> float:
        coded, size = self.alphabet.coded(strings), len(self.alphabet)
        weights, states = weights[coded.owners], np.zeros(len(coded.codes), int)
        self.levels = []
        for steps in range(self.memory + 1):
            keys, states = np.unique(states * size + coded.back(steps) * bool(steps), return_inverse=True)
            rules, uses = np.unique(states * size + coded.codes, return_inverse=True)
            totals, counts = np.bincount(states, weights), np.bincount(uses, weights)
            self.levels.append(_Level(keys, totals, np.bincount(rules // size), rules, counts))
        self.commonest = self._commonest_rules(coded, uses)
        return 0.0

    def log_likelihoods(self, strings: Sequence[Symbols]) -> np.ndarray:
        coded = self.alphabet.coded(strings)
        with np.errstate(divide="ignore"):
            return np.bincount(coded.owners, np.log(self._chances(coded)), len(strings))

    def tree(self, string: Symbols) -> list | None:
        """It has only one, which is a chain. Of a long string, the beginning is shown."""
        shown = min(len(string), _SYMBOLS_SHOWN)
        tree: list = [self._name(string[:shown]), *(["…"] if shown < len(string) else [])]
        for position in reversed(range(shown)):
            tree = [self._name(string[:position]), string[position], tree]
        return tree

    def rules(self) -> list[tuple[str, float]]:
        return self.commonest

    def _chances(self, coded: _Coded) -> np.ndarray:
        """Of each symbol, after those before it."""
        size, chances = len(self.alphabet), self.alphabet.evenly()[coded.codes]
        states, known = np.zeros(len(chances), int), np.ones(len(chances), bool)
        for steps, level in enumerate(self.levels):
            states, found = _places(level.states, states * size + coded.back(steps) * bool(steps))
            known &= found
            rules, seen = _places(level.rules, states * size + coded.codes)
            spare = self.smoothing * level.varieties[states]
            blend = (level.counts[rules] * seen + spare * chances) / (level.totals[states] + spare)
            chances = np.where(known, blend, chances if self.smoothing else 0)
        return chances

    def _commonest_rules(self, coded: _Coded, uses: np.ndarray) -> list[tuple[str, float]]:
        """`uses` has the rule that gave each symbol."""
        examples = np.empty(uses.max() + 1, int)
        examples[uses] = np.arange(len(uses))
        rules = []
        for at in examples[np.argsort(-self.levels[-1].counts, kind="stable")[:_RULES_SHOWN]].tolist():
            # Cut to the memory, so that the chance of its last symbol is quickly found.
            window = slice(at - min(coded.positions[at], self.memory), at + 1)
            *before, symbol = (self.alphabet.symbols[code] for code in coded.codes[window])
            body = f"{symbol!r} {self._name([*before, symbol])}" if symbol else EMPTY
            chance = self._chances(_Coded(*(part[window] for part in coded)))[-1]
            rules.append((f"{self._name(before)} -> {body}", float(chance)))
        return rules

    def _name(self, before: Symbols) -> str:
        """Of the nonterminal that follows these symbols."""
        return f"<{self.alphabet.separator.join(before[max(len(before) - self.memory, 0) :])}>"


def _places(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each is among the sorted keys, and whether it is there at all."""
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return places, keys[places] == wanted
