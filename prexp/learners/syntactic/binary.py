"""A grammar as a chart needs it: each rule gives nothing, a terminal, or one or two nonterminals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prexp.learners.syntactic.rules import Production, Symbol

START = 0


@dataclass
class BinaryForm:
    """Each production keeps its number. Helpers come after them, and have one rule each, of probability 1.

    A table has a row for each field, and a column for each rule of that kind.
    """

    names: list[str]  # of the user's nonterminals, which come before the helpers
    terminals: list[str]
    heads: np.ndarray  # of all the rules
    empty: np.ndarray  # the rule
    lexical: np.ndarray  # the rule and its terminal
    unit: np.ndarray  # the rule and its child
    binary: np.ndarray  # the rule, its left child and its right child

    @classmethod
    def of(cls, productions: Sequence[Production]) -> Self:
        names = list(dict.fromkeys(head for head, _ in productions))
        numbers: dict[tuple[Symbol, ...], int] = {(Symbol(name, False),): at for at, name in enumerate(names)}
        rules = [(names.index(head), body) for head, body in productions]

        def standing_for(symbols: tuple[Symbol, ...]) -> int:
            if symbols not in numbers:
                numbers[symbols] = len(numbers)
                rules.append((numbers[symbols], symbols))
            return numbers[symbols]

        terminals: dict[str, int] = {}
        empty, lexical, unit, binary = [], [], [], []
        for rule, (_, body) in enumerate(rules):  # which grows meanwhile
            if not body:
                empty.append(rule)
            elif len(body) > 1:
                binary.append((rule, standing_for(body[:1]), standing_for(body[1:])))
            elif body[0].is_terminal:
                lexical.append((rule, terminals.setdefault(body[0].text, len(terminals))))
            else:
                unit.append((rule, numbers[body]))
        return cls(
            names,
            list(terminals),
            np.array([head for head, _ in rules]),
            np.array(empty, int),
            np.array(lexical, int).reshape(-1, 2).T,
            np.array(unit, int).reshape(-1, 2).T,
            np.array(binary, int).reshape(-1, 3).T,
        )

    @property
    def size(self) -> int:
        """The number of nonterminals."""
        return int(self.heads.max()) + 1

    def are_long(self) -> np.ndarray:
        """For each nonterminal, whether it may span more than one symbol."""
        long = np.zeros(self.size, bool)
        long[self.heads[self.binary[0]]] = True
        rules, children = self.unit
        while not long[heads := self.heads[rules[long[children]]]].all():
            long[heads] = True
        return long
