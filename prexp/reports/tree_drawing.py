"""Draws parse trees, each with its string along the bottom."""

from typing import NamedTuple

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from prexp.reports.drawing import COLOURS, GREY, TEXT_SIZE, Axis, Drawing, Layout, Lettering, Margins
from prexp.reports.fonts import shortened, widest
from prexp.reports.trees import Trees

_LEVEL, _LETTER, _LEAST_WIDTH = 0.26, 0.08, 5.0  # inches
_LONGEST_LABEL = 14
_CLEARANCE = 0.3  # between a label's middle and the end of a branch, in levels


class _Node(NamedTuple):
    label: str
    x: float  # in leaves
    depth: int
    children: list["_Node"]

    def with_descendants(self) -> list["_Node"]:
        return [self, *(node for child in self.children for node in child.with_descendants())]


def _placed(tree: list | str, depth: int, leaves: list[_Node]) -> _Node:
    """Each node stands over the middle of its children. `leaves` are those to its left, and gains its own."""
    if isinstance(tree, str):
        leaves.append(_Node(shortened(tree, _LONGEST_LABEL).replace(" ", "␣"), len(leaves), depth, []))
        return leaves[-1]
    children = [_placed(child, depth + 1, leaves) for child in tree[1:] or ["ε"]]
    return _Node(shortened(tree[0], _LONGEST_LABEL), (children[0].x + children[-1].x) / 2, depth, children)


def trees_drawing(display: Trees) -> Drawing:
    """The axes are in inches across, and in levels down."""
    trees = [_placed(tree, 0, []).with_descendants() for tree in display.trees]
    pitches = [_LETTER * (widest([node.label for node in nodes]) + 1.5) for nodes in trees]
    lasts = [max(node.x for node in nodes) for nodes in trees]
    width = max(_LEAST_WIDTH, *((last + 1) * pitch for last, pitch in zip(lasts, pitches, strict=True)))
    texts, branches, top = [], [], 0.0
    for caption, nodes, pitch, last in zip(display.captions, trees, pitches, lasts, strict=True):
        texts.append((shortened(caption, 70), (width / 2, top), "black"))
        top += 1.2
        left, bottom = (width - last * pitch) / 2, top + max(node.depth for node in nodes)
        places = {
            id(node): (left + node.x * pitch, top + node.depth if node.children else bottom) for node in nodes
        }
        for node in nodes:
            x, y = places[id(node)]
            texts.append((node.label, (x, y), COLOURS[0] if node.children else "black"))
            for child in node.children:
                end_x, end_y = places[id(child)]
                branches.append(
                    [(x, y + _CLEARANCE), (end_x, y + 1 - _CLEARANCE), (end_x, end_y - _CLEARANCE)]
                )
        top = bottom + 2
    across, down = Axis((0, width)), Axis((top - 1, -1))
    margins = Margins(0.15, 0.05, 0.15, 0.4)
    layout = Layout(display.title, "", "", across, down, width, top * _LEVEL, margins, spines=False)
    labels, points, colours = zip(*texts, strict=True)
    lettering = Lettering(labels, np.array(points), TEXT_SIZE, np.array([to_rgb(one) for one in colours]))
    return Drawing(layout, [LineCollection(branches, colors=GREY, linewidths=0.7)], lettering)
