"""Tells columns that name rows or subjects from real features: by their values, with the name as support."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property

import numpy as np

from prexp.datasets.sheet import Cells, Sheet, Words

_STUDIED = "subject|subj|patient|participant|speaker|writer|病人|患者|受试者|被试"
# With few values, these may as well name a kind: of customer, of session.
_SUBJECT = f"{_STUDIED}|person|author|user|customer|client|animal|donor|session|account|member|用户"
_SUBJECT_NAME = re.compile(rf"(?i)({_SUBJECT})[\W_]?(name)?")
_SUBJECT_NUMBER_NAME = re.compile(
    rf"(?i)id|mrn|(.*[\W_]|u)?({_SUBJECT})[\W_]?(id|编号)|({_SUBJECT})[\W_]?(no|nr|num|number|code|#|号)"
)
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid))|.*[a-z](Id|ID)|(?i:id[\W_].*)|.*(编号|序号|学号)")
_NUMBER_NAME = re.compile(r".*ID|[^abm]id|(?i:.*([\W_](no\.?|nr\.?|key)|num|number|#))")
_KIND_NAME = re.compile(r"(?i)category|type|class|status|kind|zip|postal|postcode")
_ROW_NAME = re.compile(
    r"(?i)Unnamed: \d+|(row|case|sample|record)[\W_]?(names?|no|num|number)?|index|idx|no\.?|nr\.?|#"
)
_NUMBERED = re.compile(r"(.*\d.*)[_-](\d+)")
_SERIAL = re.compile(r"[\w-]*\d[\w-]*")
STEM_PATTERN = "(.+)[_-]"

_FEWEST_FOR_A_RUN = 10
_FEWEST_UNNAMED_SUBJECTS = 15
_SCATTER = 100  # the least mean step between codes that are drawn by lot
_HEAD = 20_000


class Finding(Enum):
    """What a column's values stand for."""

    FEATURE = auto()
    KINDS = auto()  # numbers that stand for categories
    ROWS = auto()
    SUBJECTS = auto()
    PERHAPS_SUBJECTS = auto()  # enough for an alert, but not to leave the column out


def is_named_as_subject(name: str) -> bool:
    """Such as `patient`, `customer_no` or a bare `id`."""
    return bool(_SUBJECT_NAME.fullmatch(name) or _SUBJECT_NUMBER_NAME.fullmatch(name))


def is_named_as_id(name: str) -> bool:
    """Such as `order_id`, `row.names` or `CLIENTNUM`."""
    return any(pattern.fullmatch(name) for pattern in (_ID_NAME, _ROW_NAME, _SUBJECT_NUMBER_NAME))


def repeats_like_subjects(distinct: int, rows: int) -> bool:
    """At least three values, with one and a half rows each."""
    return 3 <= distinct <= rows * 2 / 3


def stems(words: Words) -> Words | None:
    """The subject's part of names such as S01_1, S01_2, S02_1; None for other words."""
    if not all(map(_NUMBERED.fullmatch, words.levels)):
        return None
    parts = [match.groups() for match in map(_NUMBERED.fullmatch, words.levels) if match]
    return Words.coded([stem for stem, _ in parts], words.codes)


class Evidence:
    """What the filled cells of a column of words or whole numbers show. Their order never counts."""

    def __init__(self, name: str, cells: Cells) -> None:
        self.name = name
        self.cells = cells
        self.rows = len(cells.codes if isinstance(cells, Words) else cells)

    @classmethod
    def of(cls, name: str, cells: Cells) -> "Evidence | None":
        """None for a column that cannot name anything: one that is empty, or has fractions."""
        if isinstance(cells, Words):
            return cls(name, cells) if cells.levels else None
        if _has_fractions(cells[:100]):
            return None
        if np.isnan(cells.min()):
            cells = cells[~np.isnan(cells)]
        return cls(name, cells) if len(cells) else None

    def alone(self) -> Finding:
        """Judged with no look at the other columns."""
        named = is_named_as_id(self.name) or is_named_as_subject(self.name)
        if (not named and self._repeats_closely()) or not self._is_whole:
            return Finding.FEATURE
        if self._distinct > self.rows * 2 / 3:
            return Finding.ROWS if self._names_rows() else Finding.FEATURE
        if self._distinct < 3:
            return Finding.FEATURE
        if is_named_as_subject(self.name):
            return self._under_a_subjects_name()
        if _ID_NAME.fullmatch(self.name):
            return self._under_the_name_of_an_id()
        if _KIND_NAME.search(self.name) or not self._is_scattered:
            return Finding.FEATURE
        # A subject's income repeats as its number does, but is seldom spread evenly over so wide a range.
        if _NUMBER_NAME.fullmatch(self.name) or (self._span > 500_000 and self._distinct >= 30):
            return Finding.SUBJECTS
        return Finding.PERHAPS_SUBJECTS

    def with_traits(self, in_target: bool) -> Finding:
        """Judged again, now that the target or another column has proved to be a trait of its values."""
        if _ID_NAME.fullmatch(self.name):
            return Finding.SUBJECTS
        if isinstance(self.cells, Words):
            return Finding.PERHAPS_SUBJECTS if in_target or self.is_serial else Finding.FEATURE
        is_a_run = self._span < 2 * self._distinct
        if in_target or _NUMBER_NAME.fullmatch(self.name):
            return Finding.SUBJECTS if is_a_run else Finding.PERHAPS_SUBJECTS
        # A year and a town's population have traits too, but are not counted from 0 or 1.
        return Finding.PERHAPS_SUBJECTS if is_a_run and self._tally[0][0] in (0, 1) else Finding.FEATURE

    def could_have_traits(self) -> bool:
        """Whether it has many values that repeat, with none that dominates."""
        if self._span < _FEWEST_UNNAMED_SUBJECTS or _KIND_NAME.search(self.name):
            return False
        if isinstance(self.cells, np.ndarray) and np.count_nonzero(self.cells) < self.rows * 0.8:
            return False  # spares the pixels of images a sort
        return self._has_many_alike and self._is_whole

    @cached_property
    def is_serial(self) -> bool:
        """Whether its words are of one make, as P0001 and P0002 are, or hashes."""
        if not isinstance(self.cells, Words):
            return False
        sample = self.cells.levels[:1000]
        if np.mean([bool(_SERIAL.fullmatch(level)) for level in sample]) < 0.9:
            return False
        makes = {re.sub(r"\d+", "0", level) for level in sample}
        return len(makes) <= 3 or len(set(map(len, sample))) == 1

    def has_numbered_subjects(self) -> bool:
        """Whether each word is a subject and a count of its rows, as in S01_1."""
        if not isinstance(self.cells, Words) or self._distinct < self.rows:
            return False
        subjects = stems(self.cells)
        if subjects is None or not repeats_like_subjects(len(subjects.levels), self.rows):
            return False
        counters = {re.split("[_-]", level)[-1] for level in self.cells.levels}
        return len(counters) <= self.rows / 2

    def _repeats_closely(self) -> bool:
        """A quick proof that it neither names rows nor is scattered, which spares most columns a sort."""
        if self._span < min(self.rows, 1000):
            return True
        if isinstance(self.cells, Words):
            return False
        head = self.cells[:_HEAD]
        return self._span / _SCATTER < len(np.unique(head)) < len(head)

    def _names_rows(self) -> bool:
        all_differ = self._distinct == self.rows
        if _ROW_NAME.fullmatch(self.name):
            return all_differ
        if is_named_as_id(self.name):
            return True
        if not all_differ or self.rows < _FEWEST_FOR_A_RUN:
            return False
        if isinstance(self.cells, Words):
            return self.is_serial
        values = self._tally[0]
        # Measurements that lay so close together would also tie.
        neighbours = np.count_nonzero(np.diff(values) == 1)
        if neighbours == self.rows - 1 or neighbours >= max(20, self.rows / 10):
            return True
        digits = len(str(int(values[-1])))
        if values[0] < 10 ** (digits - 1):
            return False
        if _NUMBER_NAME.fullmatch(self.name) or is_named_as_subject(self.name):
            return digits >= 5 and self._has_any_last_digit
        is_unix_time = digits in (10, 13) and values[-1] < 2.2 * 10 ** (digits - 1)
        return digits >= 8 and not is_unix_time and self._has_any_last_digit and self._is_spread_evenly

    def _under_a_subjects_name(self) -> Finding:
        if _SUBJECT_NUMBER_NAME.fullmatch(self.name):
            return Finding.SUBJECTS
        is_numbered = isinstance(self.cells, np.ndarray) or self.is_serial
        if is_numbered and self._has_many_alike:
            return Finding.SUBJECTS
        if self._distinct >= 8 or re.match(_STUDIED, self.name, re.IGNORECASE):
            return Finding.PERHAPS_SUBJECTS
        return Finding.FEATURE

    def _under_the_name_of_an_id(self) -> Finding:
        if _KIND_NAME.search(self.name) or self._distinct < _FEWEST_UNNAMED_SUBJECTS:
            return Finding.KINDS
        if self._is_scattered or self._distinct > self.rows / 10:
            return Finding.SUBJECTS
        return Finding.PERHAPS_SUBJECTS if self._distinct**2 > self.rows else Finding.KINDS

    @cached_property
    def _tally(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values in order (for words, their codes), and the rows of each."""
        if isinstance(self.cells, Words):
            return np.arange(len(self.cells.levels)), self.cells.counts
        return np.unique(self.cells, return_counts=True)

    @property
    def _distinct(self) -> int:
        return len(self._tally[0])

    @cached_property
    def _span(self) -> float:
        """How many values there is room for."""
        if isinstance(self.cells, Words):
            return self._distinct
        return float(self.cells.max()) - float(self.cells.min()) + 1

    @property
    def _is_whole(self) -> bool:
        return bool(np.isfinite(self._span)) and not _has_fractions(self._tally[0])

    @property
    def _has_many_alike(self) -> bool:
        if self._distinct < _FEWEST_UNNAMED_SUBJECTS or not repeats_like_subjects(self._distinct, self.rows):
            return False
        return bool(self._tally[1].max() <= self.rows / 5)

    @property
    def _is_scattered(self) -> bool:
        """Matrix that repeat although they lie far apart, with digits as if drawn by lot."""
        if isinstance(self.cells, Words) or self._tally[0][0] < 0 or not self._has_many_alike:
            return False
        steps = np.diff(self._tally[0])
        # Such as a sensor's readings, or days in seconds.
        is_a_grid = len(np.unique(steps)) < len(steps) / 10
        if is_a_grid or self._span < _SCATTER * self._distinct:
            return False
        return self._has_any_last_digit and self._is_spread_evenly

    @property
    def _has_any_last_digit(self) -> bool:
        """Unlike rounded amounts and prices."""
        counts = np.bincount((self._tally[0] % 5).astype(int))
        return bool(counts.max() <= 0.6 * self._distinct)

    @property
    def _is_spread_evenly(self) -> bool:
        """By Kolmogorov's distance from the uniform distribution. Amounts and sizes are skewed."""
        values = self._tally[0]
        distance = np.abs((values - values[0]) / self._span - np.linspace(0, 1, len(values))).max()
        return bool(distance < 1.8 / np.sqrt(len(values)))


def _has_fractions(numbers: np.ndarray) -> bool:
    return bool((np.floor(numbers) < numbers).any())


def with_a_trait(sheet: Sheet, positions: Iterable[int], others: Iterable[int]) -> set[int]:
    """Those columns of whose values one of the others is a trait, as sex is of a patient's number.

    A trait is constant within a value. It is no other name for the value, and no band of it as a decade is of
    a year: values that are neighbours share it hardly more often than any two do.
    """
    keys = {position: _sortable(sheet.cells(position)) for position in positions}
    partners = {position: _partners(key[:_HEAD])[1] for position, key in keys.items()}
    found: set[int] = set()
    for other in others:
        cells = sheet.cells(other)
        values = cells.codes if isinstance(cells, Words) else cells
        head = np.nan_to_num(values[:_HEAD], nan=np.inf)
        for position in keys.keys() - found - {other}:
            # The first rows rule out nearly every pair, and all the rows decide on the rest.
            may_be = (head == head[partners[position]]).all()
            if may_be and _is_trait(np.nan_to_num(values, nan=np.inf), keys[position]):
                found.add(position)
    return found


def _sortable(cells: Cells) -> np.ndarray:
    if isinstance(cells, Words):
        ranks = np.argsort(np.argsort(np.array(cells.levels, object)))
        return cells.spread(ranks, float)
    return cells


def _partners(key: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each value, in the values' order; and for each row, the first row with its value."""
    _, firsts, codes = np.unique(key, return_index=True, return_inverse=True, equal_nan=False)
    return firsts[~np.isnan(key[firsts])], firsts[codes]


def _is_trait(other: np.ndarray, key: np.ndarray) -> bool:
    if other.min() == other.max():
        return False
    firsts, partners = _partners(key)
    if (other != other[partners]).any():
        return False
    traits = other[firsts]
    shares = np.unique(traits, return_counts=True)[1] / len(traits)
    by_chance = (shares**2).sum()
    repeats = np.count_nonzero(partners != np.arange(len(key)))
    if len(shares) > len(traits) / 2 or by_chance > 0.8 or by_chance**repeats > 1e-6:
        return False
    return bool(np.mean(traits[1:] == traits[:-1]) < (1 + by_chance) / 2)
