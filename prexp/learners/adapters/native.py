"""prexp's own estimators, and users' subclasses of them."""

from prexp.core.dataset import Inputs
from prexp.learners.capabilities import Adapter, is_prexps


class Native(Adapter):
    types = ("prexp.Learner",)

    @property
    def is_stock(self) -> bool:
        return is_prexps(type(self.estimator))

    @property
    def predicts_the_highest_score(self) -> bool:
        return self.is_stock

    @property
    def is_linear(self) -> bool:
        return self.stands_by("scores_each") and self.estimator.is_linear

    @property
    def keeps_file_order(self) -> bool:
        # Only what starts at random depends on the order.
        return self.is_stock and not hasattr(self.estimator, "random_state")

    def fewest_rows(self) -> dict[str, int]:
        return self.estimator.fewest_rows()

    def check_inputs(self, inputs: Inputs) -> None:
        self.estimator.check_inputs(inputs)


class Neighbours(Native):
    types = ("prexp.Neighbourly",)

    @property
    def keeps_file_order(self) -> bool:
        return self.is_stock or self.estimator.ties == "first"

    @property
    def shares_distances(self) -> bool:
        return self.takes != "vectors"

    @property
    def uses_threads(self) -> bool:
        return self.is_stock


ADAPTERS = [Native, Neighbours]
