"""XGBoost and LightGBM."""

from collections.abc import Sequence
from typing import ClassVar

from prexp.learners.capabilities import Adapter, TrainingSet
from prexp.learners.estimator import Variant


class Booster(Adapter):
    types: ClassVar[tuple[str, ...]] = ("xgboost.*",)

    @property
    def simpler_when_larger(self) -> tuple[str, ...]:
        return ("reg_alpha", "reg_lambda", "gamma", "min_split_gain", "min_child_weight", "min_child_samples")


class LightGBM(Booster):
    types = ("lightgbm.*",)

    def fit(self, training: TrainingSet, variants: Sequence[Variant]) -> None:
        # Left to itself, it prints several lines for each tree.
        if not {"verbose", "verbosity"} & self.estimator.get_params().keys():
            self.estimator.set_params(verbose=-1)
        super().fit(training, variants)


ADAPTERS = [Booster, LightGBM]
