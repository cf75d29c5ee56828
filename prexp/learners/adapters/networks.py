"""PyTorch networks, through skorch."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prexp.core.matrices import dense, is_sparse
from prexp.learners.capabilities import Adapter, Features, TrainingSet
from prexp.learners.estimator import Variant


class Network(Adapter):
    types = ("skorch.*",)

    def accepted(self, features: Features) -> Features:
        """PyTorch's layers hold 32-bit weights, and refuse inputs of another type."""
        if isinstance(features, np.ndarray) or is_sparse(features):
            return dense(features, self.name).astype(np.float32)
        return super().accepted(features)

    def fit(self, training: TrainingSet, variants: Sequence[Variant]) -> None:
        if training.targets is not None and training.targets.dtype.kind == "f":
            training = replace(training, targets=training.targets.astype(np.float32).reshape(-1, 1))
        super().fit(training, variants)


ADAPTERS = [Network]
