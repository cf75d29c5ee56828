"""What the classifier asks of one class's grammar."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

Symbols = Sequence[str]  # one string's characters or words


class StochasticGrammar(Protocol):
    def fit(self, strings: Sequence[Symbols], weights: np.ndarray) -> float:
        """Fits the rules' probabilities, and gives the share of these strings that it does not parse."""

    def log_likelihoods(self, strings: Sequence[Symbols]) -> np.ndarray:
        """-inf for a string that it does not parse."""

    def tree(self, string: Symbols) -> list | None:
        """The likeliest parse, as a nonterminal's name and then its children. None: it has none to show."""

    def rules(self) -> list[tuple[str, float]]:
        """Those that are worth showing, each with its probability."""
