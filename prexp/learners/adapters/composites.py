"""Pipelines and column transformers, which are what their parts make them."""

import numpy as np
from sklearn.base import BaseEstimator

from prexp.distances.structural import Members
from prexp.learners.adapters import adapter_of
from prexp.learners.capabilities import Adapter, Features


class Pipeline(Adapter):
    types = ("sklearn.Pipeline",)

    @property
    def parts(self) -> list[BaseEstimator]:
        return [step for _, step in self.estimator.steps if step not in (None, "passthrough")]

    @property
    def steps(self) -> list[Adapter]:
        return list(map(adapter_of, self.parts))

    @property
    def takes(self) -> str:
        return self.steps[0].takes

    @property
    def fills_gaps(self) -> bool:
        return any(step.fills_gaps for step in self.steps)

    @property
    def is_sampler(self) -> bool:
        return any(step.is_sampler for step in self.steps)

    @property
    def weight_keyword(self) -> str | None:
        """The weights go to its last step. A sampler before that would part them from their rows."""
        keyword = self.steps[-1].weight_keyword
        return f"{self.estimator.steps[-1][0]}__{keyword}" if keyword and not self.is_sampler else None

    def accepted(self, features: Features) -> Features:
        accepted = super().accepted(features)
        # A user's own step may be among them, and write to what it gets.
        return accepted if isinstance(accepted, Members) else accepted.copy()

    def per_class(self, output: np.ndarray) -> np.ndarray:
        return self.steps[-1].per_class(output)


class Columns(Adapter):
    types = ("sklearn.ColumnTransformer",)

    @property
    def takes(self) -> str:
        """Names and selectors mean something only in the table as read."""
        for *_, columns in self.estimator.transformers:
            if callable(columns) or any(isinstance(column, str) for column in np.ravel(columns).tolist()):
                return "table"
        return "vectors"


ADAPTERS = [Pipeline, Columns]
