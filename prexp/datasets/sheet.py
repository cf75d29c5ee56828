"""What every reader gives: named columns of numbers or words, before any has a role."""

import math
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from prexp.core import limits
from prexp.core.dataset import Levels
from prexp.core.errors import UsageError
from prexp.datasets.spelling import GAP_WORDS

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from prexp.core.matrices import Matrix

STRUCTURE = "structure"  # the column of sequences or graphs
LONGEST_EXACT = 2**53  # past this, neighbouring whole numbers are one float
_INVISIBLE = "\ufeff\u200b"


def cell_text(value: object) -> str:
    """A value as a person would type it, without padding. A gap is empty."""
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        return str(int(value)) if math.fabs(value) < 1e16 and value == int(value) else str(value)
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    text = "" if value is None else str(value).strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text.strip(_INVISIBLE).strip())


@dataclass(frozen=True)
class Words:
    """A column of text: each distinct value once, in any order, and its position for each row."""

    levels: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, values: Iterable[object]) -> "Words":
        places: dict[str, int] = {}
        codes = [places.setdefault(cell_text(value), len(places)) for value in values]
        return cls(list(places), np.array(codes, np.int32))

    @classmethod
    def coded(cls, values: Iterable[object], codes: np.ndarray) -> "Words":
        """From values that may repeat or go unused."""
        merged = cls.of(values)
        return merged.take(codes)

    def take(self, rows: np.ndarray) -> "Words":
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.levels)) > 0
        levels = [level for level, kept in zip(self.levels, used.tolist(), strict=True) if kept]
        return Words(levels, (np.cumsum(used, dtype=np.int32) - 1)[codes])

    def in_fixed_order(self) -> "Words":
        """With the levels ordered by a hash: the first are a fair sample, whatever the rows' order."""
        hashes = [zlib.crc32(level.encode(errors="replace")) for level in self.levels]
        order = np.argsort(np.array(hashes, np.uint32))
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order))
        return Words([self.levels[code] for code in order.tolist()], places[self.codes])

    def sample(self, rows: int) -> "Words":
        """At least so many rows, evenly spaced in the order of the levels."""
        spaced = np.arange(0, len(self.codes), max(1, len(self.codes) // rows))
        used, codes = np.unique(np.searchsorted(np.cumsum(self.counts), spaced, "right"), return_inverse=True)
        return Words([self.levels[code] for code in used], codes)

    def renamed(self, rename: Callable[[str], str]) -> "Words":
        return Words.coded(map(rename, self.levels), self.codes)

    def spread(self, values: Sequence[object] | np.ndarray, dtype: "DTypeLike") -> np.ndarray:
        """A value for each row, from a value for each level."""
        return np.array(values, dtype)[self.codes]

    def as_levels(self) -> Levels:
        """The same, as the rest of prexp holds it."""
        return Levels(self.codes, tuple(self.levels))

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.levels))

    def first_of(self, marked: Sequence[bool] | np.ndarray) -> tuple[int, str]:
        """The first row, counted from 1, that has a marked level; and that level."""
        row = int(self.spread(marked, bool).argmax())
        return row + 1, self.levels[self.codes[row]]


Cells = np.ndarray | Words
Fetch = Callable[[], Cells]


def as_words(cells: Cells) -> Words:
    """Numbers become the text that a person would type."""
    return cells if isinstance(cells, Words) else Words.coded(*np.unique(cells, return_inverse=True))


def joined_words(parts: Sequence[Words]) -> Words:
    """The rows of each part in turn."""
    starts = np.cumsum([0, *(len(part.levels) for part in parts)])
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    return Words.coded([level for part in parts for level in part.levels], codes)


def held(cells: Cells) -> Fetch:
    """For cells that are in memory already."""
    return lambda: cells


def column_of(values: Iterable[object]) -> Fetch:
    """An array of floats stays numbers; anything else becomes words."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        return held(values)
    return partial(Words.of, values)


def numbered(count: int, prefix: str = "") -> list[str]:
    """Names for columns that have none."""
    if count > limits.COLUMNS:
        raise UsageError(
            f"The data has {count:,} columns, past the limit of {limits.COLUMNS:,}. Keep only those in use."
        )
    return [f"{prefix}{position}" for position in range(count)]


def distinct_names(header: Sequence[str]) -> list[str]:
    """An empty name becomes the position, and a repeated one gets its position added."""
    names: dict[str, None] = {}
    for position, given in enumerate(header):
        name = cell_text(given) or f"Unnamed: {position}"
        while name in names:
            name = f"{name}.{position}"
        names[name] = None
    return list(names)


@dataclass(frozen=True)
class Sheet:
    """A table as a reader found it."""

    source: str  # for messages
    names: list[str]
    rows: int
    # Fetched on demand, so that a large table is never held twice.
    columns: dict[int, Fetch]
    block: "Matrix | None" = None  # its column j is column j unless `columns` has that
    named: bool = True  # False where the names are made from positions
    open_ended: bool = False  # the format leaves out columns that are all zero
    targets: tuple[int, ...] | None = None  # where the format says; () for none
    declared: dict[int, str] = field(default_factory=dict)  # the roles that the format states
    levels: Mapping[int, Collection[str]] = field(default_factory=dict)  # those that the format states
    not_gaps: tuple[str, ...] = ()  # from dataset.not_gaps
    weights: np.ndarray | None = None  # of the rows, where the format has them in no column
    rows_above: int | None = None  # the file's rows above the data, if dataset.skip can leave them out
    decimal: str | None = None
    structures: np.ndarray | None = None
    image_shape: tuple[int, ...] | None = None
    notes: tuple[str, ...] = ()
    # Of the given columns, the text of those that were read as numbers, where the source still has it.
    spelt: Callable[[Sequence[int]], dict[int, Words]] | None = None

    @classmethod
    def of_matrix(
        cls,
        source: str,
        block: "Matrix",
        names: list[str],
        targets: Mapping[str, Iterable[object]],
        image_shape: tuple[int, ...] | None = None,
        notes: tuple[str, ...] = (),
    ) -> "Sheet":
        """A matrix of inputs, followed by the targets' columns."""
        columns = {len(names) + place: column_of(values) for place, values in enumerate(targets.values())}
        return cls(
            source,
            [*names, *targets],
            block.shape[0],
            columns,
            block,
            targets=tuple(columns),
            image_shape=image_shape,
            notes=notes,
        )

    @classmethod
    def of_structures(
        cls,
        source: str,
        structures: np.ndarray,
        others: Mapping[str, Iterable[object]],
        notes: tuple[str, ...] = (),
    ) -> "Sheet":
        """Sequences or graphs. The last of the other columns is the target."""
        columns = dict(enumerate(map(column_of, others.values())))
        targets = tuple(columns)[-1:]
        return cls(
            source,
            list(others),
            len(structures),
            columns,
            targets=targets,
            structures=structures,
            notes=notes,
        )

    @property
    def is_sparse(self) -> bool:
        return hasattr(self.block, "indptr")

    def cells(self, position: int) -> Cells:
        if position in self.columns:
            return self.columns[position]()
        assert self.block is not None
        column = self.block[:, [position]]
        return (column if isinstance(column, np.ndarray) else column.toarray()).ravel()

    def words(self, position: int) -> Words:
        return as_words(self.cells(position))

    def row(self, index: int) -> list[str]:
        """The text of a row's cells, for a message."""
        columns = map(self.cells, range(len(self.names)))
        return [
            cells.levels[cells.codes[index]] if isinstance(cells, Words) else cell_text(cells[index])
            for cells in columns
        ]

    def usual_gaps(self, position: int) -> frozenset[str]:
        """The words that mark a gap among this column's categories. A declared level is none."""
        return GAP_WORDS.difference(self.levels.get(position, ()), self.not_gaps) | {""}

    def written(self, positions: Sequence[int]) -> dict[int, Words]:
        """Columns as the user wrote them: 007 stays 007. A file may be read again for it."""
        exact = self.spelt(positions) if self.spelt else {}
        return {position: exact.get(position) or self.words(position) for position in positions}

    def exact_words(self, position: int) -> Words:
        """As `words`, but whole numbers stay apart even where they are too long for a float to tell."""
        cells = self.cells(position)
        if isinstance(cells, Words) or not (cells >= LONGEST_EXACT).any():
            return as_words(cells)
        written = self.written([position])[position]
        is_whole = all(level.isdecimal() or not level for level in written.levels)
        return written if is_whole else as_words(cells)

    def where(self, position: int, row: int | None = None) -> str:
        """A column or a cell, as messages name it."""
        column = f"{self.source}, column '{self.names[position]}'"
        return f"{column}, data row {row:,}" if row else column

    def noted(self, *notes: str) -> "Sheet":
        return replace(self, notes=(*self.notes, *notes))
