"""The estimator behind `classifier=grammar`."""

from collections.abc import Sequence
from numbers import Integral
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.decisions.costs import label_order
from prexp.distances.structural import Members
from prexp.learners.answering import AnsweringClassifier, Answers
from prexp.learners.estimator import NOT_NEGATIVE, Rows
from prexp.learners.syntactic.context_free import ContextFree, check_lengths
from prexp.learners.syntactic.grammar import StochasticGrammar, Symbols
from prexp.learners.syntactic.regular import Alphabet, Regular
from prexp.learners.syntactic.rules import productions_in, symbols_of

Written = str | list[str]
_USUAL_MEMORY = {"characters": 2, "words": 1}
_MOST_TREES, _TREE_SYMBOLS, _TREE_TRIES = 4, 12, 20


class Grammar(AnsweringClassifier):
    """A stochastic grammar for each class of strings. It refuses a string that none of them parses.

    `rules` has context-free rules for all the classes, or for each by its label. Where a class has none, a
    regular grammar is inferred, which remembers the last `memory` symbols.
    """

    simpler_when_larger = ("smoothing",)
    _parameter_constraints: ClassVar[dict[str, list[object]]] = {
        "rules": [str, list, dict, None],
        "symbols": [StrOptions({"characters", "words"})],
        "memory": [Interval(Integral, 0, 20, closed="both"), None],
        "smoothing": [NOT_NEGATIVE],
    }

    def __init__(
        self,
        rules: Written | dict[str, Written | None] | None = None,
        symbols: str = "characters",
        memory: int | None = None,
        smoothing: float = 1.0,
    ) -> None:
        self.rules, self.symbols, self.memory, self.smoothing = rules, symbols, memory, smoothing

    @property
    def takes(self) -> str:
        return "string"

    def check_inputs(self, inputs: Inputs) -> None:
        if any(self.rules.values()) if isinstance(self.rules, dict) else self.rules:
            check_lengths(self._strings(inputs.objects))

    def check_classes(self, labels: Sequence[str]) -> None:
        if all(self._written(labels)) and self.memory is not None:
            raise UsageError(
                "classifier.memory is for inferred grammars, and every class has rules. Remove it."
            )

    def meet_classes(self, labels: Sequence[str], present: Sequence[int]) -> None:
        self._met = list(labels), list(present)

    def fit(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits each class's grammar to its strings. Those that it does not parse count only in the priors."""
        self._validate_params()
        check_classification_targets(y)
        strings = self._strings(X)
        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, float)
        self.priors_ = np.bincount(codes, weights) / weights.sum()
        labels, present = getattr(self, "_met", (list(map(str, self.classes_)), range(len(self.classes_))))
        self.labels_ = [labels[code] for code in present]
        written, alphabet = self._written(labels), Alphabet(strings, self.symbols)
        memory = _USUAL_MEMORY[self.symbols] if self.memory is None else self.memory
        self.grammars_: list[StochasticGrammar] = [
            written[code] or Regular(alphabet, memory, self.smoothing) for code in present
        ]
        self.unparsed_ = []
        for code, grammar in enumerate(self.grammars_):
            rows = np.flatnonzero((codes == code) & (weights > 0))
            self.unparsed_.append(grammar.fit([strings[row] for row in rows], weights[rows]))
        return self

    def log_likelihoods(self, X: Rows) -> np.ndarray:
        """Of each string under each class's grammar, summed over its parses: -inf where it has none."""
        check_is_fitted(self)
        strings = self._strings(X)
        return np.column_stack([grammar.log_likelihoods(strings) for grammar in self.grammars_])

    def answers(self, X: Rows) -> Answers:
        """The posteriors, and which strings are `refused`. Those get the priors."""
        logs = self.log_likelihoods(X)
        refused = np.isneginf(logs.max(axis=1))
        logs[refused] = 0
        return Answers(self._posteriors(logs), refused=refused)

    def findings(self, X: Rows, decided: Sequence[str]) -> dict[str, object]:
        """The fitted rules, and for the first few classes the parse of a string that is taken for it."""
        strings, parses = self._strings(X), []
        grammars = dict(zip(self.labels_, self.grammars_, strict=True))
        for label in self.labels_[:_MOST_TREES]:
            own = [string for string, one in zip(strings, decided, strict=True) if one == label]
            tried = sorted(own, key=lambda string: abs(len(string) - _TREE_SYMBOLS))[:_TREE_TRIES]
            parsed = np.flatnonzero(np.isfinite(grammars[label].log_likelihoods(tried)))
            if len(parsed) and (tree := grammars[label].tree(string := tried[parsed[0]])):
                parses.append([label, string if isinstance(string, str) else " ".join(string), tree])
        return {
            "parses": parses,
            "rules": [[label, *rule] for label, grammar in grammars.items() for rule in grammar.rules()],
            "unparsed": [[label, share] for label, share in zip(self.labels_, self.unparsed_, strict=True)],
        }

    def _strings(self, X: Rows) -> list[Symbols]:
        strings = Members.of(X).objects
        if not all(isinstance(string, str) for string in strings):
            raise UsageError("Grammar takes a list of strings, with one for each row.")
        return [symbols_of(string, self.symbols) for string in strings]

    def _written(self, labels: Sequence[str]) -> list[ContextFree | None]:
        """For each class: its rules, not yet fitted, or None if they are to be inferred."""
        each: list[tuple[Written | None, str]]
        if isinstance(self.rules, dict):
            order = label_order(list(map(str, self.rules)), labels, "classifier.rules")
            by_class = dict(zip(order, self.rules.items(), strict=True))
            each = [(rules, f"classifier.rules.{label}") for _, (label, rules) in sorted(by_class.items())]
        else:
            each = [(self.rules, "classifier.rules")] * len(labels)
        return [
            None if rules is None else ContextFree(productions_in(rules, self.symbols, key), self.smoothing)
            for rules, key in each
        ]
