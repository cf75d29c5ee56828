"""Graphs in the TU format and in GraphML. Edges are undirected, and their labels are not read."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from prexp.core.dataset import Graph, object_array
from prexp.core.errors import UsageError, listing, optional_library
from prexp.datasets.columns.structures import graph_of
from prexp.datasets.readers.folders import files_by_class
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet, cell_text

if TYPE_CHECKING:
    import networkx

_INDICATOR = "graph_indicator.txt"
_UNREAD = ("node_attributes", "edge_labels", "edge_attributes")


def read_tu(request: Request) -> Sheet:
    found = sorted(request.path.glob(f"*_{_INDICATOR}"))
    if len(found) != 1:
        raise UsageError(
            f"{request.key}: a TU folder holds one NAME_{_INDICATOR}, and {request.name} has {len(found)}."
        )

    def file_of(part: str) -> Path:
        return found[0].with_name(found[0].name.replace(_INDICATOR, f"{part}.txt"))

    def lines(part: str) -> list[str]:
        path = file_of(part)
        if part != "A" and not path.exists():
            return []
        return [line.strip() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]

    owners = np.unique(np.array(lines("graph_indicator"), int), return_inverse=True)[1].tolist()
    node_labels = lines("node_labels") or [""] * len(owners)
    targets = lines("graph_labels") or lines("graph_attributes")
    count = max(owners) + 1
    if len(node_labels) != len(owners) or len(targets) not in (0, count):
        raise ValueError(
            f"{len(owners)} nodes have {len(node_labels)} labels, and {count} graphs have {len(targets)}"
        )
    labels: list[list[str]] = [[] for _ in range(count)]
    edges: list[list[tuple[int, int]]] = [[] for _ in range(count)]
    places = []
    for owner, label in zip(owners, node_labels, strict=True):
        places.append(len(labels[owner]))
        labels[owner].append(label)
    for line in lines("A"):
        one, other = (int(node) - 1 for node in line.split(","))
        if min(one, other) < 0 or max(one, other) >= len(owners) or owners[one] != owners[other]:
            raise ValueError(f"the edge {line} does not lie within one graph")
        edges[owners[one]].append((places[one], places[other]))
    unread = [file_of(part).name for part in _UNREAD if file_of(part).exists()]
    notes = (f"Only the nodes' labels and the edges are read, and not {listing(unread)}.",) if unread else ()
    graphs = object_array(map(graph_of, labels, edges))
    return Sheet.of_structures(request.name, graphs, {"class": targets} if targets else {}, notes=notes)


def read_graphml(request: Request) -> Sheet:
    """A folder for each class, or one file whose graphs have their class as an attribute."""
    reader = optional_library("networkx.readwrite.graphml").GraphMLReader
    if not request.path.is_dir():
        with request.open() as stream:
            networks = list(reader()(path=stream))
        keys = dict.fromkeys(
            key for network in networks for key in network.graph if not key.endswith("_default")
        )
        ordered = sorted(keys, key=lambda key: key.casefold() in ("class", "label", "target"))
        columns = {key: [network.graph.get(key) for network in networks] for key in ordered}
        return Sheet.of_structures(request.name, object_array(map(_graph, networks)), columns)
    files, names, notes = files_by_class(request.path, lambda suffix: suffix.lower() == ".graphml")
    rows = [(place, _graph(network)) for place, path in enumerate(files) for network in reader()(path=path)]
    columns = {key: [values[place] for place, _ in rows] for key, values in names.items()}
    sheet = Sheet.of_structures(request.name, object_array(graph for _, graph in rows), columns, notes=notes)
    return replace(sheet, targets=tuple(sheet.columns)[1:], declared={0: "identifier"})


def _graph(network: "networkx.Graph") -> Graph:
    """A node's label is its attribute `label`, or its only attribute."""
    places = {node: place for place, node in enumerate(network)}
    attributes = [network.graph.get("node_default", {}) | own for _, own in network.nodes(data=True)]
    labels = [
        cell_text(next(iter(own.values())) if len(own) == 1 else own.get("label")) for own in attributes
    ]
    return graph_of(labels, [(places[one], places[other]) for one, other in network.edges()])
