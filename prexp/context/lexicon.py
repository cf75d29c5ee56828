"""A list of the words that a group's rows may spell."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from prexp.context.base import Context, Known, Layout, check_positions, likelihoods
from prexp.core.dataset import GAP, Dataset
from prexp.core.digests import digest
from prexp.core.errors import UsageError, counted, listing
from prexp.core.schema.context_keys import LexiconContext
from prexp.core.text import encoding_of

MOST_BYTES = 32 << 20
# No letter rules a word out: where each word has a letter of posterior 0, the one with the fewest wins.
_LEAST_LIKELIHOOD = 1e-12
_SCORES_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class Lexicon(Context):
    words: tuple[np.ndarray, ...] | None  # class codes, a matrix for each length; None: the training groups'
    origin: str = "the words that the training groups spell"

    @classmethod
    def of(cls, config: LexiconContext, dataset: Dataset) -> Self:
        check_positions(config.method, dataset, axes=1)
        if dataset.groups is None:
            raise UsageError("context=lexicon needs dataset.group, the column that names each row's word.")
        if config.path is None:
            return cls(None)
        path = Path(config.path).expanduser()
        words, unspelt = _spelt(_lines(path), dataset.classes)
        lengths = set(Layout.of(dataset.inputs).lengths.tolist())
        if not any(len(word) in lengths for word in words):
            raise UsageError(
                f"context.path: no line of {path.name} is a word that a group could spell. Give a word a "
                f"line, as long as a group and made of the classes {listing(dataset.classes, 40)}."
            )
        origin = f"{counted(len(words), 'word')} from {path.name}"
        if unspelt:
            examples = listing((f"'{line[:30]}'" for line in unspelt), 3)
            origin += f"; left out, for a letter that is no class: {examples}"
        return cls(_by_length(words), origin)

    @cached_property
    def key(self) -> str:
        return digest("lexicon", self.words)

    @property
    def note(self) -> str:
        return f"Context: a lexicon of {self.origin}."

    @property
    def file_digest(self) -> str:
        return "" if self.words is None else self.key[:12]

    def fitted(self, known: Known) -> Self:
        if self.words is not None:
            return self
        layout = known.layout
        spelt = [known.labels[layout.of_length(length)] for length in np.unique(layout.lengths)]
        whole = [words[(words != GAP).all(axis=1)] for words in spelt]
        return replace(self, words=tuple(np.unique(words, axis=0) for words in whole if len(words)))

    def posteriors(self, own: np.ndarray, priors: np.ndarray, layout: Layout) -> np.ndarray:
        from scipy import sparse
        from scipy.special import softmax

        assert self.words is not None
        logs = np.log(np.maximum(likelihoods(own, priors), _LEAST_LIKELIHOOD))
        posteriors, classes = own.copy(), len(priors)
        for words in self.words:
            count, length = words.shape
            groups = layout.of_length(length)
            # A line for each word, with a 1 for each of its letters among those of every position.
            cells = (words + classes * np.arange(length)).ravel()
            letters = sparse.csr_array(
                (np.ones(len(cells)), cells, length * np.arange(count + 1)), shape=(count, length * classes)
            )
            at_once = max(1, _SCORES_AT_ONCE // count)
            for start in range(0, len(groups), at_once):
                rows = groups[start : start + at_once]
                of_words = softmax(letters @ logs[rows].reshape(len(rows), -1).T, axis=0)
                posteriors[rows.ravel()] = (letters.T @ of_words).T.reshape(-1, classes)
        return np.minimum(posteriors, 1)  # which a sum may pass by rounding


def _lines(path: Path) -> list[str]:
    if not path.is_file():
        raise UsageError(f"context.path: there is no file '{path}'. Name a text file with a word a line.")
    if path.stat().st_size > MOST_BYTES:
        raise UsageError(
            f"context.path: {path.name} is past the limit of {MOST_BYTES >> 20} MiB. Keep the likely words."
        )
    content = path.read_bytes()
    if (encoding := encoding_of(content)) is None:
        raise UsageError(f"context.path: {path.name} is not text in a usual encoding. Save it as UTF-8.")
    text = unicodedata.normalize("NFC", content.decode(encoding).removeprefix("\ufeff"))
    return [line.strip() for line in text.splitlines() if line.strip()]


def _spelt(lines: Iterable[str], classes: Sequence[str]) -> tuple[set[tuple[int, ...]], list[str]]:
    """The words as class codes, and the lines that have something which is no class.

    A letter may be in the other case, where that is no class of its own.
    """
    codes = {case(name): code for case in (str.upper, str.lower, str) for code, name in enumerate(classes)}
    are_letters = all(len(name) == 1 for name in classes)
    words, unspelt = set(), []
    for line in lines:
        parts = line.split()
        try:
            words.add(tuple(codes[part] for part in ("".join(parts) if are_letters else parts)))
        except KeyError:
            unspelt.append(line)
    return words, unspelt


def _by_length(words: Iterable[tuple[int, ...]]) -> tuple[np.ndarray, ...]:
    alike: dict[int, list[tuple[int, ...]]] = {}
    for word in sorted(words):
        alike.setdefault(len(word), []).append(word)
    return tuple(np.array(alike[length], np.int64) for length in sorted(alike))
