"""Data as the rest of prexp sees it, wherever it came from."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from prexp.core.digests import digest
from prexp.core.errors import optional_library
from prexp.core.identifying import RESERVED, as_text, beside_own

if TYPE_CHECKING:
    import networkx
    import pyarrow as pa
    from pandas import DataFrame

    from prexp.core.matrices import Matrix

# What a task wants of the target. Only "reference" may be absent: it judges clusters and trains nothing.
TargetKind = Literal["classes", "values", "labels", "reference"]
GAP = -1


class Graph(NamedTuple):
    """An undirected graph: a label for each node, and its edges as pairs of node positions."""

    labels: tuple[str, ...]
    edges: tuple[tuple[int, int], ...]

    def network(self) -> "networkx.Graph":
        """The same graph for NetworkX, with the attribute `label` on each node."""
        graph = optional_library("networkx").Graph()
        graph.add_nodes_from((node, {"label": label}) for node, label in enumerate(self.labels))
        graph.add_edges_from(self.edges)
        return graph


def object_array(items: Iterable[object]) -> np.ndarray:
    """An array with one entry for each item, even if the items are arrays."""
    return np.fromiter(items, dtype=object)


@dataclass(frozen=True)
class Inputs:
    """What a learner may look at, a row for each example."""

    numbers: "Matrix"  # dense with NaN for gaps, or sparse
    categories: np.ndarray  # codes, with GAP for gaps
    texts: np.ndarray  # a column for each text
    structures: np.ndarray | None = None  # sequences (time × channels) or graphs
    image_shape: tuple[int, ...] | None = None  # set where the numbers are pixels
    frame: "DataFrame | None" = None  # the table as read, where a pipeline is to get that
    # The columns that costs name. A learner sees them only if they are also among the above.
    amounts: Mapping[str, np.ndarray] = field(default_factory=dict)
    # Codes of the rows that are each other's context. New data has them if it has the group's column.
    groups: np.ndarray | None = None
    positions: np.ndarray | None = None  # a column that orders each group's rows, or two for a grid

    @classmethod
    def of(
        cls,
        rows: int,
        numbers: "Matrix | None" = None,
        categories: np.ndarray | None = None,
        texts: np.ndarray | None = None,
        structures: np.ndarray | None = None,
        image_shape: tuple[int, ...] | None = None,
        frame: "DataFrame | None" = None,
    ) -> "Inputs":
        """Inputs that have only the given parts."""
        return cls(
            np.empty((rows, 0)) if numbers is None else numbers,
            np.empty((rows, 0), np.int32) if categories is None else categories,
            np.empty((rows, 0), object) if texts is None else texts,
            structures,
            image_shape,
            frame,
        )

    def __len__(self) -> int:
        return len(self.categories)

    @property
    def kind(self) -> str:
        """One of table, image, string, sequence and graph."""
        if self.structures is not None:
            return "graph" if isinstance(self.structures[0], Graph) else "sequence"
        if self.image_shape:
            return "image"
        only_text = self.texts.shape[1] == 1 and not self.numbers.shape[1] and not self.categories.shape[1]
        return "string" if only_text else "table"

    @property
    def objects(self) -> np.ndarray:
        """The sequences, graphs or strings, for a learner that takes them whole."""
        return self.texts[:, 0] if self.structures is None else self.structures

    def take(self, rows: np.ndarray) -> "Inputs":
        """The given rows, in the given order."""
        return replace(
            self,
            numbers=self.numbers[rows],
            categories=self.categories[rows],
            texts=self.texts[rows],
            structures=None if self.structures is None else self.structures[rows],
            frame=None if self.frame is None else self.frame.iloc[rows],
            amounts={name: values[rows] for name, values in self.amounts.items()},
            groups=None if self.groups is None else self.groups[rows],
            positions=None if self.positions is None else self.positions[rows],
        )


@dataclass(frozen=True)
class Column:
    """How a column of a table is read. New data is read by the same description."""

    name: str
    role: str  # number, category, date, text, identifier, target, group, dropped, ...
    levels: tuple[str, ...] = ()
    style: str = ""  # a decimal mark, "sparse", a date's format, a group's pattern, or "rare words"
    gaps: int = 0
    gap_words: tuple[str, ...] = ()  # the user's own, from dataset.gaps
    subjects: Literal["", "values", "stems"] = ""  # what of it seems to name subjects
    in_frame: bool = False  # whether a raw pipeline gets it, in `Inputs.frame`
    cost_names: tuple[str, ...] = ()  # its keys in `Inputs.amounts`, which are as cost.matrix spells it
    axis: int = 0  # its place in dataset.position, from 1
    unit: str = ""  # that the cells have after their numbers

    @property
    def is_input(self) -> bool:
        """Whether a learner may look at it."""
        return self.role in ("number", "category", "date", "text")


@dataclass(frozen=True)
class Subjects:
    """Rows that seem to belong together, going by a column that is not the group."""

    codes: np.ndarray  # a subject for each row, or GAP
    finding: str  # a sentence that names the column
    cure: str  # a sentence with the settings that keep each subject on one side of a split


class Levels(NamedTuple):
    """A name for each row, such as its subgroup or its site."""

    codes: np.ndarray  # positions among the names
    names: tuple[str, ...]


@dataclass(frozen=True)
class Lines:
    """Images of lines that were cut into the rows of a Dataset. `Inputs.groups` has each row's line."""

    transcripts: np.ndarray  # without spaces; empty where there is none
    previews: Sequence[np.ndarray]
    boxes: Sequence[np.ndarray]  # the left, top, right and bottom of each piece in the preview


@dataclass(frozen=True)
class Dataset:
    """Inputs and targets, with how they were read."""

    name: str
    inputs: Inputs
    # Class codes (GAP: unlabelled), values (NaN: unlabelled), or a 0/1 column for each label.
    targets: np.ndarray
    classes: tuple[str, ...] = ()  # in sorted order; for multi-label data, the labels
    columns: tuple[Column, ...] = ()
    groups: np.ndarray | None = None
    test_start: int | None = None  # where the rows of dataset.test_path begin
    notes: tuple[str, ...] = ()  # how the file was read
    alerts: tuple[str, ...] = ()  # what may make the results misleading
    # Where the distribution is known: the true posteriors of a very large sample from it.
    true_posteriors: Callable[[], np.ndarray] | None = field(default=None, compare=False)
    subjects: tuple[Subjects, ...] = field(default=(), compare=False)
    weights: np.ndarray | None = None  # of the rows, in fits and in metrics
    subgroups: Mapping[str, Levels] = field(default_factory=dict)  # by their column's name
    times: np.ndarray | None = None  # floats, or datetime64 where dataset.time holds dates
    parts: Mapping[str, Levels] = field(default_factory=dict)  # by the name that splitter.column gives
    lines: Lines | None = None
    # As the user wrote them. No result depends on them, and a dropped column has none.
    identifiers: Mapping[str, Levels] = field(default_factory=dict, compare=False)
    group_names: tuple[str, ...] = field(default=(), compare=False)
    written_times: Levels | None = field(default=None, compare=False)

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def digest(self) -> str:
        """Of all that a result depends on. Records store it, so its recipe must not change."""
        inputs = self.inputs
        parts: list[object] = [
            inputs.numbers,
            inputs.categories,
            inputs.texts.ravel(),
            inputs.structures,
            inputs.image_shape,
            self.targets,
            self.classes,
            self.groups,
            self.test_start,
            [(column.name, column.role, column.levels) for column in self.columns if column.is_input],
        ]
        if inputs.frame is not None:
            # Beyond the other parts, the frame has only the words that the training file lacks.
            words = [series.cat for _, series in inputs.frame.select_dtypes("category").items()]
            parts.append([(list(column.categories), column.codes.to_numpy(np.int32)) for column in words])
        # Each is added only where it is used, so that other data keeps its digest.
        if self.weights is not None:
            parts.append(("weights", self.weights))
        if self.times is not None:
            parts.append(("times", self.times))
        if self.subgroups:
            parts.append(("subgroups", list(self.subgroups.items())))
        if self.parts:
            parts.append(("parts", list(self.parts.items())))
        if inputs.positions is not None:
            parts.append(("positions", inputs.positions))
        if self.lines:
            parts.append(("lines", inputs.groups, self.lines.transcripts))
        return digest(*parts)

    @cached_property
    def labelled(self) -> np.ndarray:
        """For each row, whether it has a target."""
        if self.targets.dtype.kind == "f":
            return ~np.isnan(self.targets)
        return (self.targets != GAP).reshape(len(self), -1).all(axis=1)

    @cached_property
    def class_counts(self) -> np.ndarray:
        """The rows of each class."""
        return np.bincount(self.targets[self.labelled], minlength=len(self.classes))

    def file_rows(self, rows: np.ndarray) -> np.ndarray:
        """Positions among the data rows of the file that each row came from."""
        start = len(self) if self.test_start is None else self.test_start
        if self.lines and (line := self.inputs.groups) is not None:  # a line is a row of its table
            rows, start = line[rows], line[start - 1] + 1
        return np.where(rows >= start, rows - start, rows)

    def identifying(self, rows: np.ndarray, taken: Collection[str]) -> "dict[str, pa.Array]":
        """The columns that tell a user which rows these are, under names that are not taken."""
        columns = self._group_and_time | beside_own(self._identifier_texts, {*taken, *RESERVED})
        return {name: column.take(rows) for name, column in columns.items()}

    @cached_property
    def _identifier_texts(self) -> "dict[str, pa.Array]":
        return {name: as_text(column) for name, column in self.identifiers.items()}

    @cached_property
    def _group_and_time(self) -> "dict[str, pa.Array]":
        import pyarrow as pa

        columns = {}
        if self.groups is not None and self.group_names:
            columns["group"] = as_text(Levels(self.groups, self.group_names))
        elif self.groups is not None:
            columns["group"] = pa.array(self.groups)  # the tests of a verdict need at least the codes
        if self.written_times:
            columns["time"] = as_text(self.written_times)
        return columns
