"""Classifiers that have more to say of a row than its posteriors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prexp.learners.estimator import PosteriorClassifier, Rows, Variant


class Answers(NamedTuple):
    """`Prediction` explains the fields."""

    posteriors: np.ndarray
    refused: np.ndarray | None = None
    bought: np.ndarray | None = None


class AnsweringClassifier(PosteriorClassifier):
    """It must be a job's whole learner, since a wrapper would pass on only its posteriors."""

    def check_classes(self, labels: Sequence[str]) -> None:
        """Before any fit: raises a UsageError if its parameters do not suit the data's classes."""

    def meet_classes(self, labels: Sequence[str], present: Sequence[int]) -> None:
        """Before `fit`: the data's classes, and the positions of those that the training part has."""

    def answers(self, X: Rows) -> Answers:
        """The posteriors, with whatever else it knows of each row."""
        raise NotImplementedError

    def findings(self, X: Rows, decided: Sequence[str]) -> dict[str, object]:
        """JSON for the reports on these rows, whose likeliest classes have those labels."""
        return {}

    def scores_each(self, X: Rows, variants: Sequence[Variant]) -> list[np.ndarray]:
        return [self.answers(X).posteriors] * len(variants)
