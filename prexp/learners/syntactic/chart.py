"""The inside and outside algorithms, on many strings at once.

A cell of the chart has a probability for each nonterminal. These are kept relative to the cell's greatest,
whose logarithm is the cell's scale, so that long strings do not underflow.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from prexp.learners.syntactic.binary import START, BinaryForm

UNKNOWN = -1  # the code of a symbol that the grammar lacks, and of the padding after a string
_MOST_STEPS = 2000
_SQUARINGS = 30
_NOTHING = -1e30  # the scale of an empty cell
_HIGHEST_EXPONENT = 600.0


class Strings(NamedTuple):
    codes: np.ndarray  # positions × strings
    lengths: np.ndarray


class _Cells(NamedTuple):
    """All those of one width."""

    values: np.ndarray  # nonterminals × starts × strings
    scales: np.ndarray  # starts × strings


class Parser:
    """A grammar with a probability for each rule. Chains of rules that consume nothing are summed up here."""

    def __init__(self, form: BinaryForm, probabilities: np.ndarray) -> None:
        self._form, self._probabilities = form, probabilities
        heads, size = form.heads, form.size
        self._vanishing = self._chances_of_vanishing()
        self._chains = _closure(self._steps())
        rules, terminals = form.lexical
        self._lexicon = np.zeros((size, len(form.terminals) + 1))
        self._lexicon[heads[rules], terminals] = probabilities[rules]
        rules = form.binary[0]
        self._joins = self._chains[:, heads[rules]] * probabilities[rules]
        long = form.are_long()
        self._by_split = [
            np.flatnonzero((left | long[form.binary[1]]) & (right | long[form.binary[2]]))
            for left in (False, True)
            for right in (False, True)
        ]

    def log_likelihoods(self, strings: Strings) -> np.ndarray:
        """-inf for a string that has no parse."""
        return self._read_off(self._inside(strings), strings)

    def expected_counts(self, strings: Strings, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How often each rule is used in the strings that are parsed, and the strings' log likelihoods.

        A count is the rule's probability times the derivative of the log likelihood by it.
        """
        form, chart = self._form, self._inside(strings)
        slopes, of_steps = np.zeros(len(form.heads)), np.zeros((form.size, form.size))
        outside = {width: np.zeros_like(cells.values) for width, cells in chart.items()}
        for width in sorted(chart, reverse=True):
            values = chart[width].values
            whole = (strings.lengths == width) & (values[START, 0] > 0)
            outside[width][START, 0, whole] += weights[whole] / values[START, 0, whole]
            above = np.tensordot(self._chains.T, np.where(values > 0, outside.pop(width), 0), 1)
            of_steps += above.reshape(form.size, -1) @ values.reshape(form.size, -1).T
            if width > 1:
                slopes[form.binary[0]] += self._pass_down(chart, outside, width, above)
            else:
                slopes[form.lexical[0]] += self._lexical_slopes(strings, above / np.exp(_scales(chart[1])))
        slopes += self._slopes_of_chains(of_steps, weights[strings.lengths == 0].sum())
        return slopes * self._probabilities, self._read_off(chart, strings)

    def _chances_of_vanishing(self) -> np.ndarray:
        """For each nonterminal, the probability that it gives the empty string."""
        form = self._form
        chances: np.ndarray = np.zeros(form.size)
        for _ in range(_MOST_STEPS):
            previous = chances
            chances = np.bincount(
                form.heads, self._probabilities * self._bodies_vanishing(chances), form.size
            )
            if np.array_equal(chances, previous):
                break
        return chances

    def _bodies_vanishing(self, chances: np.ndarray) -> np.ndarray:
        form, bodies = self._form, np.zeros(len(self._form.heads))
        bodies[form.empty] = 1
        bodies[form.unit[0]] = chances[form.unit[1]]
        bodies[form.binary[0]] = chances[form.binary[1]] * chances[form.binary[2]]
        return bodies

    def _steps(self) -> np.ndarray:
        """The probability that one rule turns a nonterminal into one other, with the same span."""
        form, steps = self._form, np.zeros((self._form.size, self._form.size))
        np.add.at(steps, (form.heads[form.unit[0]], form.unit[1]), self._probabilities[form.unit[0]])
        rules, left, right = form.binary
        for stays, goes in ((left, right), (right, left)):
            np.add.at(steps, (form.heads[rules], stays), self._probabilities[rules] * self._vanishing[goes])
        return steps

    def _splits(self, width: int) -> Iterator[tuple[int, np.ndarray]]:
        """The width of the left child, with the binary rules whose children can be that wide."""
        for split in range(1, width):
            if len(rules := self._by_split[2 * (split == 1) + (split == width - 1)]):
                yield split, rules

    def _inside(self, strings: Strings) -> dict[int, _Cells]:
        _, left, right = self._form.binary
        words = (self._chains @ self._lexicon)[:, strings.codes]
        chart = {1: _scaled(words, np.zeros(strings.codes.shape))}
        for width in range(2, len(strings.codes) + 1):
            starts = len(strings.codes) - width + 1
            pairs = [(rules, *_children(chart, width, split)) for split, rules in self._splits(width)]
            scales = np.full((starts, len(strings.lengths)), _NOTHING)
            for _, first, second in pairs:
                np.maximum(scales, first.scales + second.scales, out=scales)
            sums = np.zeros((len(left), *scales.shape))
            for rules, first, second in pairs:
                products = first.values[left[rules]] * second.values[right[rules]]
                sums[rules] += products * np.exp(first.scales + second.scales - scales)
            chart[width] = _scaled(np.tensordot(self._joins, sums, 1), scales)
        return chart

    def _read_off(self, chart: dict[int, _Cells], strings: Strings) -> np.ndarray:
        values, scales = np.full(len(strings.lengths), self._vanishing[START]), np.zeros(len(strings.lengths))
        for width in np.unique(strings.lengths[strings.lengths > 0]).tolist():
            own = strings.lengths == width
            values[own], scales[own] = chart[width].values[START, 0, own], chart[width].scales[0, own]
        with np.errstate(divide="ignore"):
            return np.log(values) + scales

    def _pass_down(
        self, chart: dict[int, _Cells], outside: dict[int, np.ndarray], width: int, above: np.ndarray
    ) -> np.ndarray:
        """Adds to the children's outside probabilities, and gives the slopes of the binary rules."""
        form, starts, scales = self._form, above.shape[1], _scales(chart[width])
        numbers, left, right = form.binary
        slopes, of_rules = np.zeros(len(numbers)), above[form.heads[numbers]]
        # Several rules may have one child, and a product sums them far faster than np.add.at.
        to_left, to_right = (
            np.eye(form.size)[:, one] * self._probabilities[numbers] for one in (left, right)
        )
        for split, rules in self._splits(width):
            first, second = _children(chart, width, split)
            factors = np.exp(np.minimum(first.scales + second.scales - scales, _HIGHEST_EXPONENT))
            parents, lefts = of_rules[rules] * factors, first.values[left[rules]]
            for_left = parents * second.values[right[rules]]
            slopes[rules] += np.einsum("rps,rps->r", for_left, lefts)
            outside[split][:, :starts] += np.tensordot(to_left[:, rules], for_left, 1)
            outside[width - split][:, split:] += np.tensordot(to_right[:, rules], parents * lefts, 1)
        return slopes

    def _lexical_slopes(self, strings: Strings, above: np.ndarray) -> np.ndarray:
        rules, terminals = self._form.lexical
        sums = np.zeros_like(self._lexicon)
        np.add.at(sums.T, strings.codes.ravel(), above.reshape(len(above), -1).T)
        return sums[self._form.heads[rules], terminals]

    def _slopes_of_chains(self, of_steps: np.ndarray, empty_strings: float) -> np.ndarray:
        """From the derivatives by the entries of `_steps`, and through those by the chances of vanishing."""
        form, vanishing = self._form, self._vanishing
        slopes, of_vanishing = np.zeros(len(form.heads)), np.zeros(form.size)
        slopes[form.unit[0]] = of_steps[form.heads[form.unit[0]], form.unit[1]]
        rules, left, right = form.binary
        for stays, goes in ((left, right), (right, left)):
            slope = of_steps[form.heads[rules], stays]
            slopes[rules] += slope * vanishing[goes]
            np.add.at(of_vanishing, goes, slope * self._probabilities[rules])
        if vanishing[START]:
            of_vanishing[START] += empty_strings / vanishing[START]
        # `_steps` is also the Jacobian of the equation whose fixed point those chances are.
        return slopes + (self._chains.T @ of_vanishing)[form.heads] * self._bodies_vanishing(vanishing)


def _closure(steps: np.ndarray) -> np.ndarray:
    """The sum of all its powers. An inverse would leave rounding noise where no chain leads."""
    total = np.eye(len(steps))
    for _ in range(_SQUARINGS):
        if not steps.any():
            break
        total, steps = total + total @ steps, steps @ steps
    return total


def _scaled(values: np.ndarray, scales: np.ndarray) -> _Cells:
    greatest = values.max(axis=0)
    divisors = np.where(greatest > 0, greatest, 1)
    return _Cells(values / divisors, np.where(greatest > 0, scales + np.log(divisors), _NOTHING))


def _scales(cells: _Cells) -> np.ndarray:
    """Safe to divide by: nothing comes down through an empty cell, whatever its scale."""
    return np.where(cells.scales > _NOTHING, cells.scales, 0)


def _children(chart: dict[int, _Cells], width: int, split: int) -> tuple[_Cells, _Cells]:
    """The cells to the left and to the right of the split, for each cell of that width."""
    first, second = chart[split], chart[width - split]
    starts = len(second.scales) - split
    return (
        _Cells(first.values[:, :starts], first.scales[:starts]),
        _Cells(second.values[:, split:], second.scales[split:]),
    )
