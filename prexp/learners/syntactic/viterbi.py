"""The likeliest parse of one string."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prexp.learners.syntactic.binary import START, BinaryForm

Tree = list  # a nonterminal's name and then its children, which are trees or terminals


class _Parse(NamedTuple):
    log_probability: float
    nodes: list[Tree | str]  # one tree; or for a helper, the children that it stands for


def best_parse(form: BinaryForm, probabilities: np.ndarray, symbols: Sequence[str]) -> Tree | None:
    """In the user's own rules. None if there is no parse."""
    logs = {rule: math.log(chance) for rule, chance in enumerate(probabilities.tolist()) if chance}
    heads, units, binaries = form.heads.tolist(), form.unit.T.tolist(), form.binary.T.tolist()
    chart: dict[tuple[int, int], dict[int, _Parse]] = {}

    def offer(cell: dict[int, _Parse], rule: int, *children: _Parse) -> bool:
        """Whether the cell took it, for being better."""
        head, total = heads[rule], logs.get(rule, -math.inf) + sum(one.log_probability for one in children)
        if total <= (cell[head].log_probability if head in cell else -math.inf):
            return False
        nodes = [node for child in children for node in child.nodes]
        cell[head] = _Parse(total, [[form.names[head], *nodes]] if head < len(form.names) else nodes)
        return True

    def joined(start: int, middle: int, end: int) -> list[bool]:
        cell, first, second = chart[start, end], chart[start, middle], chart[middle, end]
        return [
            offer(cell, rule, first[left], second[right])
            for rule, left, right in (binaries if first and second else ())
            if left in first and right in second
        ]

    for width in range(len(symbols) + 1):
        for start in range(len(symbols) - width + 1):
            end = start + width
            cell = chart[start, end] = {}
            for rule in form.empty.tolist() if width == 0 else ():
                offer(cell, rule)
            if width == 1 and symbols[start] in form.terminals:
                for rule in form.lexical[0, form.lexical[1] == form.terminals.index(symbols[start])].tolist():
                    offer(cell, rule, _Parse(0, [symbols[start]]))
            for middle in range(start + 1, end):
                joined(start, middle, end)
            improved = True
            while improved:  # by the rules that have a child in this very cell
                taken = [offer(cell, rule, cell[child]) for rule, child in units if child in cell]
                improved = any([*taken, *joined(start, start, end), *joined(start, end, end)])
    whole = chart[0, len(symbols)].get(START)
    return list(whole.nodes[0]) if whole else None
