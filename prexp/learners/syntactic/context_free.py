"""A user's context-free rules, whose probabilities are fitted by the inside-outside algorithm."""

from collections.abc import Iterator, Sequence

import numpy as np

from prexp.core.errors import UsageError
from prexp.learners.syntactic.binary import BinaryForm
from prexp.learners.syntactic.chart import UNKNOWN, Parser, Strings
from prexp.learners.syntactic.grammar import Symbols
from prexp.learners.syntactic.rules import Production
from prexp.learners.syntactic.viterbi import best_parse

MOST_SYMBOLS = 300  # in a string, since the time grows with their cube
MOST_NONTERMINALS = 500  # in binary form
_LONGEST_SHOWN = 60
_CHART_NUMBERS = 2_000_000  # in a batch of strings
_MOST_STEPS, _SETTLED = 50, 1e-3  # the gain in nats a string
_JITTER = 0.1


class ContextFree:
    def __init__(self, productions: Sequence[Production], smoothing: float) -> None:
        self.form, self.smoothing = BinaryForm.of(productions), smoothing
        self.written = [str(production) for production in productions]
        if self.form.size > MOST_NONTERMINALS:
            raise UsageError(
                f"classifier.rules: a grammar has {self.form.size:,} nonterminals once its long rules are "
                f"split into pairs, and the limit is {MOST_NONTERMINALS}. Use fewer or shorter rules."
            )
        # Not quite even, or nonterminals with the same rules could never come to differ.
        self.probabilities = self._shares(1 + _JITTER * np.random.RandomState(0).rand(len(self.form.heads)))

    def fit(self, strings: Sequence[Symbols], weights: np.ndarray) -> float:
        batches, places = self._batches(strings)
        weights, previous = np.bincount(places, weights), -np.inf
        logs = np.empty(len(weights))
        for _ in range(_MOST_STEPS):
            parser, counts = Parser(self.form, self.probabilities), np.zeros(len(self.form.heads))
            for rows, batch in batches:
                found, logs[rows] = parser.expected_counts(batch, weights[rows])
                counts += found
            # A nonterminal that no string uses keeps its probabilities.
            is_used = np.bincount(self.form.heads, counts + self.smoothing)[self.form.heads] > 0
            before = self.probabilities
            self.probabilities = self._shares(np.where(is_used, counts + self.smoothing, before))
            parsed = np.isfinite(logs)
            likelihood = float(weights[parsed] @ logs[parsed])
            is_fixed = np.allclose(
                self.probabilities, before
            )  # at the second step, if no string is ambiguous
            if is_fixed or abs(likelihood - previous) <= _SETTLED * weights[parsed].sum():
                break
            previous = likelihood
        return float(weights[~parsed].sum() / weights.sum())

    def log_likelihoods(self, strings: Sequence[Symbols]) -> np.ndarray:
        batches, places = self._batches(strings)
        parser, logs = Parser(self.form, self.probabilities), np.empty(len(strings))
        for rows, batch in batches:
            logs[rows] = parser.log_likelihoods(batch)
        return logs[places]

    def tree(self, string: Symbols) -> list | None:
        return best_parse(self.form, self.probabilities, string) if len(string) <= _LONGEST_SHOWN else None

    def rules(self) -> list[tuple[str, float]]:
        return list(zip(self.written, self.probabilities.tolist(), strict=False))

    def _shares(self, counts: np.ndarray) -> np.ndarray:
        return counts / np.bincount(self.form.heads, counts)[self.form.heads]

    def _batches(self, strings: Sequence[Symbols]) -> tuple[list[tuple[slice, Strings]], np.ndarray]:
        """The distinct strings, those of like length together, and each string's place among them."""
        check_lengths(strings)
        codes = {terminal: code for code, terminal in enumerate(self.form.terminals)}
        coded = [tuple([codes.get(symbol, UNKNOWN) for symbol in string]) for string in strings]
        distinct = sorted(set(coded), key=lambda string: (-len(string), string))
        places = {string: place for place, string in enumerate(distinct)}
        batches = [(rows, _padded(distinct[rows])) for rows in self._slices(list(map(len, distinct)))]
        return batches, np.array([places[string] for string in coded], int)

    def _slices(self, lengths: list[int]) -> Iterator[slice]:
        """The longest come first. Padding adds at most a quarter to a string, or a few symbols."""
        start, negated = 0, -np.array(lengths)
        while start < len(lengths):
            longest = lengths[start]
            numbers = (longest + 1) ** 2 * max(self.form.size, self.form.binary.shape[1])
            alike = int(np.searchsorted(negated, -min(0.8 * longest, longest - 8), "right"))
            end = min(alike, start + max(_CHART_NUMBERS // numbers, 1))
            yield slice(start, end)
            start = end


def check_lengths(strings: Sequence[Symbols]) -> None:
    if (longest := max(map(len, strings), default=0)) > MOST_SYMBOLS:
        raise UsageError(
            f"Written rules parse strings of at most {MOST_SYMBOLS} symbols, and one has {longest:,}. "
            "Shorten the strings, or infer the grammars with classifier.rules=null."
        )


def _padded(strings: Sequence[tuple[int, ...]]) -> Strings:
    width = max(len(strings[0]), 1)
    codes = np.array([string + (UNKNOWN,) * (width - len(string)) for string in strings])
    return Strings(np.ascontiguousarray(codes.T), np.array(list(map(len, strings))))
