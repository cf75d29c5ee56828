"""Text as TF-IDF weights."""

import re

import numpy as np
from scipy import sparse

from prexp.core import schema

_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
# Characters a word, with its space. Single letters are symbols, which the word analyser would drop.
_SHORTEST_WORD, _LONGEST_WORD = 2, 20


class TextWeights:
    """The terms of one column of training texts, and their weights."""

    def __init__(self, config: schema.Tfidf, training: np.ndarray) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        words = _has_words(training) if config.terms == "auto" else config.terms == "words"
        usual_ngram = 1 if words else 3
        self.vectorizer = TfidfVectorizer(
            analyzer="word" if words else "char",
            ngram_range=(1, config.ngram or usual_ngram),
            min_df=config.min_count,
        )
        try:
            self.vectorizer.fit(training)
        except ValueError:  # no term at all, so the column says nothing
            self.vectorizer = None

    def transform(self, texts: np.ndarray) -> sparse.csr_matrix:
        """A row of length 1 for each text, or of zeros if it has no known term."""
        if self.vectorizer is None:
            return sparse.csr_matrix((len(texts), 1))
        return self.vectorizer.transform(texts)


def _has_words(texts: np.ndarray) -> bool:
    """False for text that spaces do not divide into words, such as Chinese or DNA."""
    sample = sorted(texts)[:: max(1, len(texts) // 1000)]
    if np.mean([" " in text for text in sample]) < 0.1:
        return False
    joined = " ".join(sample)
    words = len(joined.split())
    spaced = len(_UNSPACED_SCRIPT.findall(joined)) < len(joined) / 10
    return spaced and _SHORTEST_WORD * words < len(joined) < _LONGEST_WORD * words
