"""The inside and outside algorithms, on many strings at once.

A cell of the chart has a probability for each nonterminal. These are kept relative to the cell's greatest,
whose logarithm is the cell's scale, so that long strings do not underflow.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from prexp.learners.syntactic.binary import START, BinaryForm

UNKNOWN = -1  # the code of a symbol that the grammar lacks, and of the padding after a string
_MOST_STEPS = 2000
_SQUARINGS = 30
_NOTHING = -1e30  # the scale of an empty cell
_HIGHEST_EXPONENT = 600.0


class Strings(NamedTuple):
    codes: np.ndarray  # positions × strings
    lengths: np.ndarray


class _Chart(NamedTuple):
    values: np.ndarray  # nonterminals × widths × starts × strings
    scales: np.ndarray  # widths × starts × strings

    def fill(self, width: int, values: np.ndarray, scales: np.ndarray | float) -> None:
        greatest = values.max(axis=0)
        divisors, starts = np.where(greatest > 0, greatest, 1), len(greatest)
        self.values[:, width, :starts] = values / divisors
        self.scales[width, :starts] = np.where(greatest > 0, scales + np.log(divisors), _NOTHING)

    def divisors(self, width: int) -> np.ndarray:
        """The scales of that width, made safe to divide by. Nothing comes down through an empty cell."""
        scales = self.scales[width, : len(self.scales) - width]
        return np.where(scales > _NOTHING, scales, 0)


class _Joins(NamedTuple):
    """Some binary rules, with the widths that their left children can have within a cell of one width."""

    rules: np.ndarray  # among the binary ones
    width: int
    splits: range

    def lefts(self, cells: np.ndarray) -> np.ndarray:
        """A view of a chart's array that has splits in the place of widths."""
        return cells[..., self.splits.start : self.splits.stop, : cells.shape[-3] - self.width, :]

    def rights(self, cells: np.ndarray) -> np.ndarray:
        """The same for the right children: each split on, they are one narrower and start one later."""
        *outer, by_width, by_start, by_string = cells.strides
        first = cells[..., self.width - self.splits.start :, self.splits.start :, :]
        return as_strided(first, self.lefts(cells).shape, (*outer, by_start - by_width, by_start, by_string))

    def scales(self, chart: _Chart) -> np.ndarray:
        return self.lefts(chart.scales) + self.rights(chart.scales)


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
        self._parents = self._chains[:, heads[rules]] * probabilities[rules]
        left, right = form.are_long()[form.binary[1:]]
        self._by_children = [np.flatnonzero(kind) for kind in (~left, left & ~right, left & right)]

    def log_likelihoods(self, strings: Strings) -> np.ndarray:
        """-inf for a string that has no parse."""
        return self._read_off(self._inside(strings), strings)

    def expected_counts(self, strings: Strings, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How often each rule is used in the strings that are parsed, and the strings' log likelihoods.

        A count is the rule's probability times the derivative of the log likelihood by it.
        """
        form, chart = self._form, self._inside(strings)
        slopes, of_steps = np.zeros(len(form.heads)), np.zeros((form.size, form.size))
        outside = np.zeros_like(chart.values)
        for width in range(len(strings.codes), 0, -1):
            cells = np.s_[:, width, : len(strings.codes) - width + 1]
            values, own = chart.values[cells], outside[cells]
            whole = (strings.lengths == width) & (values[START, 0] > 0)
            own[START, 0, whole] += weights[whole] / values[START, 0, whole]
            above = _product(self._chains.T, np.where(values > 0, own, 0))
            of_steps += above.reshape(form.size, -1) @ values.reshape(form.size, -1).T
            if width > 1:
                slopes[form.binary[0]] += self._pass_down(chart, outside, width, above)
            else:
                slopes[form.lexical[0]] += self._lexical_slopes(strings, above / np.exp(chart.divisors(1)))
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

    def _joins(self, width: int) -> list[_Joins]:
        """Most rules have a child that is one symbol wide, and so only one split."""
        each = zip(self._by_children, (range(1, 2), range(width - 1, width), range(1, width)), strict=True)
        return [_Joins(rules, width, splits) for rules, splits in each if len(rules)]

    def _inside(self, strings: Strings) -> _Chart:
        (_, left, right), (length, count) = self._form.binary, strings.codes.shape
        shape = (length + 1, length, count)
        chart = _Chart(np.zeros((self._form.size, *shape)), np.full(shape, _NOTHING))
        chart.fill(1, (self._chains @ self._lexicon)[:, strings.codes], 0)
        for width in range(2, length + 1):
            joins = [(one, one.scales(chart)) for one in self._joins(width)]
            greatest = np.full((length - width + 1, count), _NOTHING)
            for _, scales in joins:
                np.maximum(greatest, scales.max(axis=0), out=greatest)
            sums = np.zeros((len(left), *greatest.shape))
            for one, scales in joins:
                lefts, rights = one.lefts(chart.values), one.rights(chart.values)
                children = lefts[left[one.rules]], rights[right[one.rules]]
                sums[one.rules] = np.einsum("rkps,rkps,kps->rps", *children, _exp(scales - greatest))
            chart.fill(width, _product(self._parents, sums), greatest)
        return chart

    def _read_off(self, chart: _Chart, strings: Strings) -> np.ndarray:
        wholes, is_empty = (strings.lengths, 0, np.arange(len(strings.lengths))), strings.lengths == 0
        values = np.where(is_empty, self._vanishing[START], chart.values[START][wholes])
        with np.errstate(divide="ignore"):
            return np.log(values) + np.where(is_empty, 0, chart.scales[wholes])

    def _pass_down(self, chart: _Chart, outside: np.ndarray, width: int, above: np.ndarray) -> np.ndarray:
        """Adds to the children's outside probabilities, and gives the slopes of the binary rules."""
        slopes, divisors = np.zeros(self._form.binary.shape[1]), chart.divisors(width)
        for one in self._joins(width):
            lefts, rights = one.lefts(chart.values), one.rights(chart.values)
            to_lefts, to_rights = one.lefts(outside), one.rights(outside)
            factors = _exp(one.scales(chart) - divisors)
            for place in one.rules.tolist():
                rule, left, right = self._form.binary[:, place].tolist()
                parents = above[self._form.heads[rule]] * factors
                for_left = parents * rights[right]
                slopes[place] = (for_left * lefts[left]).sum()
                to_lefts[left] += for_left * self._probabilities[rule]
                to_rights[right] += parents * lefts[left] * self._probabilities[rule]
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


def _product(matrix: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return (matrix @ cells.reshape(len(cells), cells.shape[1] * cells.shape[2])).reshape(-1, *cells.shape[1:])


def _exp(exponents: np.ndarray) -> np.ndarray:
    """Bounded, as it is slow where it underflows, which it does for every empty cell."""
    return np.exp(exponents.clip(-_HIGHEST_EXPONENT, _HIGHEST_EXPONENT))
