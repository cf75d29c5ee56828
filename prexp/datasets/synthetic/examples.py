"""Small seeded data sets, one for each task and kind of input. Their classes overlap a little."""

from collections.abc import Callable

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Graph, object_array
from prexp.datasets.columns.structures import graph_of
from prexp.datasets.sheet import Sheet, column_of, numbered
from prexp.datasets.synthetic.studies import STUDIES, study_sheet
from prexp.datasets.synthetic.trails import LANDSCAPES, trail

# RandomState's stream is frozen, so a seed gives the same data under every NumPy.
Random = np.random.RandomState

_TOPICS = {
    "cooking": "bake butter flour oven pepper recipe salt sauce simmer soup",
    "sport": "ball coach goal league match referee runner score season team",
    "weather": "cloud cold forecast frost rain snow storm sunny thunder wind",
}
_COMMON_WORDS = "a after again and before good in is new of on the today very was with"
_MOTIFS = {"first": "acgtacgtggcaatcg", "second": "acgtttgtgacaagcg", "third": "tcgaacgtggctatca"}
_SIDE = 16


def sheet(config: schema.SyntheticData) -> Sheet:
    """The set that the config names, drawn with its seed."""
    random = Random(config.seed)
    name = config.name
    if name in STUDIES:
        return study_sheet(name, config.rows, random)
    if name == "sine":
        inputs = random.uniform(0, 1, (config.rows, 1))
        noisy = np.sin(2 * np.pi * inputs[:, 0]) + random.normal(0, 0.3, config.rows)
        return Sheet.of_matrix(name, inputs, ["x"], {"y": noisy})
    if name == "tags":
        return _tags(config.rows, random)
    classes, make = _MAKERS[name]
    labels = [classes[code] for code in random.permutation(config.rows) % len(classes)]
    items = object_array(make(label, random) for label in labels)
    if name == "graphs":
        _redraw_twins(items, labels, random)
    if name == "shapes":
        pixels = np.array([image.ravel() for image in items])
        return Sheet.of_matrix(
            name, pixels, numbered(_SIDE**2, "pixel_"), {"class": labels}, image_shape=(_SIDE, _SIDE)
        )
    if isinstance(items[0], str):
        columns = {0: column_of(items), 1: column_of(labels)}
        return Sheet(name, ["text", "class"], config.rows, columns, targets=(1,), declared={0: "text"})
    return Sheet.of_structures(name, items, {"class": labels})


def _tags(rows: int, random: Random) -> Sheet:
    inputs = random.standard_normal((rows, 6))
    thresholds = {"calm": 0.0, "fast": 0.4, "loud": 0.8, "sad": 1.2}
    tags = {
        name: (inputs[:, place] + inputs[:, place + 1] + random.normal(0, 0.6, rows) > threshold).astype(int)
        for place, (name, threshold) in enumerate(thresholds.items())
    }
    return Sheet.of_matrix("tags", inputs, numbered(6, "x"), tags)


def _sentence(topic: str, random: Random) -> str:
    sources = [_TOPICS[topic].split(), " ".join(_TOPICS.values()).split(), _COMMON_WORDS.split()]
    picks = random.choice(3, random.randint(7, 13), p=[0.35, 0.2, 0.45])
    return " ".join(random.choice(sources[pick]) for pick in picks)


def _shape(name: str, random: Random) -> np.ndarray:
    centre = random.uniform(6, 9, 2)
    size = random.uniform(3.5, 5.5)
    down, across = np.abs(np.indices((_SIDE, _SIDE)) - centre[:, None, None])
    distance = {
        "circle": np.abs(np.hypot(down, across) - size),
        "square": np.abs(np.maximum(down, across) - size),
        "cross": np.minimum(down, across) + np.maximum(0, np.maximum(down, across) - size),
    }[name]
    return np.round(255 * np.clip(np.exp(-(distance**2)) + random.normal(0, 0.12, distance.shape), 0, 1))


def _string(family: str, random: Random) -> str:
    letters = list(_MOTIFS[family])
    for _ in range(6):
        place = random.randint(len(letters))
        letters[place : place + random.randint(2)] = random.choice(list("acgt"), random.randint(2))
    return "".join(letters)


def _sequence(stroke: str, random: Random) -> np.ndarray:
    """A pen stroke in two channels, drawn at an uneven speed."""
    time = np.cumsum(random.uniform(0.2, 1, random.randint(15, 31)))
    angle = 2 * np.pi * time / time[-1]
    height = {"arc": np.sin(angle / 2), "loop": np.sin(angle), "wave": np.sin(1.5 * angle)}[stroke]
    return np.column_stack([np.cos(angle), height]) + random.normal(0, 0.55, (len(time), 2))


def _tree(growth: str, random: Random) -> str:
    children: list[list[int]] = [[]]
    for node in range(1, random.randint(5, 9)):
        usual = node - 1 if growth == "deep" else 0
        children[usual if random.rand() < 0.6 else random.randint(node)].append(node)
        children.append([])

    def written(node: int) -> str:
        return "{" + random.choice(list("abc")) + "".join(map(written, children[node])) + "}"

    return written(0)


def _graph(form: str, random: Random) -> Graph:
    nodes = 5 if random.rand() < 0.3 else 4
    edges = {(0 if form == "star" else node - 1, node) for node in range(1, nodes)}
    if form == "ring":
        edges.add((0, nodes - 1))
    if random.rand() < 0.2:
        edges ^= {tuple(sorted(random.choice(nodes, 2, replace=False).tolist()))}
    labels = random.choice(["C", "N", "O"], nodes, p=[0.7, 0.15, 0.15]).tolist()
    return graph_of(labels, random.permutation(nodes)[sorted(edges)])


def _redraw_twins(graphs: np.ndarray, forms: list[str], random: Random) -> None:
    """Graphs this small often come out the same. Only a large sample keeps some twins."""
    seen = set()
    for row, form in enumerate(forms):
        for _ in range(10):
            if graphs[row] in seen:
                graphs[row] = _graph(form, random)
        seen.add(graphs[row])


_MAKERS: dict[str, tuple[list[str], Callable[[str, Random], object]]] = {
    "sentences": (list(_TOPICS), _sentence),
    "shapes": (["circle", "cross", "square"], _shape),
    "strings": (list(_MOTIFS), _string),
    "trails": (list(LANDSCAPES), trail),
    "sequences": (["arc", "loop", "wave"], _sequence),
    "trees": (["deep", "wide"], _tree),
    "graphs": (["chain", "ring", "star"], _graph),
}
