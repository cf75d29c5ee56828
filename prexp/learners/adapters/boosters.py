"""XGBoost and LightGBM."""

from prexp.learners.capabilities import Adapter


class Booster(Adapter):
    types = ("xgboost.*", "lightgbm.*")

    @property
    def simpler_when_larger(self) -> tuple[str, ...]:
        return ("reg_alpha", "reg_lambda", "gamma", "min_split_gain", "min_child_weight", "min_child_samples")


ADAPTERS = [Booster]
