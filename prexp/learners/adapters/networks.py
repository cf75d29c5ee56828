"""PyTorch networks, through skorch."""

from collections.abc import Sequence

import numpy as np

from prexp.core.matrices import dense, is_sparse
from prexp.learners.capabilities import Adapter, Features
from prexp.learners.estimator import Variant


class Network(Adapter):
    types = ("skorch.*",)

    def accepted(self, features: Features) -> Features:
        """PyTorch's layers hold 32-bit weights, and refuse inputs of another type."""
        if isinstance(features, np.ndarray) or is_sparse(features):
            return dense(features, self.name).astype(np.float32)
        return super().accepted(features)

    def fit(
        self,
        features: Features,
        targets: np.ndarray | None,
        groups: np.ndarray | None,
        variants: Sequence[Variant],
    ) -> None:
        if targets is not None and targets.dtype.kind == "f":
            targets = targets.astype(np.float32).reshape(-1, 1)
        super().fit(features, targets, groups, variants)


ADAPTERS = [Network]
