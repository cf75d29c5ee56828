"""Ridge and lasso: one Gram matrix for every penalty."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import linalg
from sklearn.utils import check_array

from prexp.core.matrices import is_sparse
from prexp.learners.capabilities import Features, TrainingSet
from prexp.learners.estimator import Variant
from prexp.learners.stand_ins.stand_in import MOST_SIDE, StandIn, name_of

Solver = Callable[[Variant], np.ndarray | None]  # gives the weights, or None to leave it to scikit-learn


class _Penalised(StandIn):
    def _fit_together(self, training: TrainingSet, variants: Sequence[Variant]) -> None:
        rows, targets = self._checked(training.features), np.asarray(training.targets, float)
        centre, level = np.zeros(rows.shape[1]), 0.0
        if self.estimator.fit_intercept:
            centre = np.average(rows, axis=0, weights=training.weights)
            level = np.average(targets, weights=training.weights)
        rows, targets = rows - centre, targets - level
        if training.weights is not None:
            roots = np.sqrt(training.weights)
            rows *= roots[:, None]
            targets *= roots
        solve = self._solver(rows, targets)
        self.lines_: dict[str, tuple[np.ndarray, float]] = {}
        for variant in variants:
            if (weights := solve(variant)) is None:
                weights = self._fitted_alone(training, variant).coef_
            self.lines_[name_of(variant)] = (weights, float(level - centre @ weights))

    def _outputs_together(self, features: Features, variants: Sequence[Variant]) -> list[np.ndarray]:
        rows, lines = self._checked(features), [self.lines_[name_of(variant)] for variant in variants]
        return [rows @ weights + intercept for weights, intercept in lines]

    def _solver(self, rows: np.ndarray, targets: np.ndarray) -> Solver:
        """Both are centred and weighted."""
        raise NotImplementedError

    def _checked(self, features: Features) -> np.ndarray:
        return check_array(features, dtype=np.float64, estimator=self.estimator, input_name="X")


class Ridges(_Penalised):
    def _can_share(self, features: Features) -> bool:
        return not is_sparse(features) and min(features.shape) <= MOST_SIDE

    def _solver(self, rows: np.ndarray, targets: np.ndarray) -> Solver:
        is_wide = rows.shape[1] > len(rows)
        gram = rows @ rows.T if is_wide else rows.T @ rows
        goal = targets if is_wide else rows.T @ targets

        def solve(variant: Variant) -> np.ndarray | None:
            penalised = gram.copy()
            penalised.flat[:: len(gram) + 1] += variant["alpha"]
            try:
                solution = linalg.solve(penalised, goal, assume_a="pos", overwrite_a=True)
            except linalg.LinAlgError:
                return None
            return rows.T @ solution if is_wide else solution

        return solve


class Lassos(_Penalised):
    """Each penalty starts from zero. A start from the last solution would make it depend on the sweep."""

    def _can_share(self, features: Features) -> bool:
        return not is_sparse(features) and features.shape[1] < min(features.shape[0], MOST_SIDE)

    def _solver(self, rows: np.ndarray, targets: np.ndarray) -> Solver:
        from sklearn.linear_model import enet_path

        names = ("l1_ratio", "tol", "max_iter", "positive", "selection", "random_state")
        options = {name: getattr(self.estimator, name) for name in names}
        options |= {
            "precompute": rows.T @ rows,
            "Xy": rows.T @ targets,
            "check_input": False,
            "copy_X": False,
        }
        return lambda variant: enet_path(rows, targets, alphas=[variant["alpha"]], **options)[1][:, 0].copy()
