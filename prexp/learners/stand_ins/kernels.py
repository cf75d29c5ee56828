"""Support vector machines: the rows' products or distances once, and a kernel matrix once for every C."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import check_array, gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from prexp.core.matrices import Matrix, is_sparse
from prexp.learners.capabilities import Features, TrainingSet
from prexp.learners.estimator import Variant
from prexp.learners.stand_ins.stand_in import MOST_SIDE, StandIn, in_threads, name_of, output_of

_KERNEL_PARAMS = ("gamma", "degree", "coef0")
_TEST_ROWS_AT_ONCE = 1024


class KernelMachines(StandIn):
    """libsvm still solves each variant, but it reads the kernel from a matrix."""

    def _can_share(self, features: Features) -> bool:
        return features.shape[0] <= MOST_SIDE

    def _fit_together(self, training: TrainingSet, variants: Sequence[Variant]) -> None:
        rows, targets = self._checked(training.features), np.asarray(training.targets)
        variance = rows.multiply(rows).mean() - rows.mean() ** 2 if is_sparse(rows) else rows.var()
        columns = rows.shape[1]
        self.named_gammas_ = {
            "scale": float(1 / (columns * variance)) if variance else 1.0,
            "auto": 1 / columns,
        }
        # libsvm takes the classes in this order anyway, and then reads the matrix in runs.
        order = np.argsort(targets, kind="stable") if is_classifier(self) else np.arange(len(targets))
        # Distances from products lose their digits far from the origin.
        self.centre_ = rows.mean(axis=0) if self._is_radial and not is_sparse(rows) else None
        self.rows_ = self._centred(rows[order])
        weights = None if training.weights is None else training.weights[order]
        self.machines_: dict[str, BaseEstimator] = {}
        for kernel, alike in self._kernels(self.rows_, variants):
            with config_context(assume_finite=True):
                machines = in_threads(partial(self._machine, kernel, targets[order], weights), alike)
            self.machines_ |= zip(map(name_of, alike), machines, strict=True)

    def _machine(
        self, kernel: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, variant: Variant
    ) -> BaseEstimator:
        machine = clone(self.estimator).set_params(**variant).set_params(kernel="precomputed", gamma="auto")
        return machine.fit(kernel, targets, sample_weight=weights)

    def _outputs_together(self, features: Features, variants: Sequence[Variant]) -> list[np.ndarray]:
        rows = self._checked(features)
        blocks: dict[str, list[np.ndarray]] = {name_of(variant): [] for variant in variants}
        for block in gen_batches(rows.shape[0], _TEST_ROWS_AT_ONCE):
            for kernel, alike in self._kernels(self._centred(rows[block]), variants):
                with config_context(assume_finite=True):
                    outputs = in_threads(partial(self._output, kernel), alike)
                for variant, output in zip(alike, outputs, strict=True):
                    blocks[name_of(variant)].append(output)
        return [np.concatenate(blocks[name_of(variant)]) for variant in variants]

    def _output(self, kernel: np.ndarray, variant: Variant) -> np.ndarray:
        return output_of(self.machines_[name_of(variant)], kernel)

    def _kernels(
        self, rows: Matrix, variants: Sequence[Variant]
    ) -> Iterator[tuple[np.ndarray, list[Variant]]]:
        """Between these rows and the training rows, each with its variants. The next overwrites the last."""
        by_kernel: dict[tuple[float, ...], dict[str, Variant]] = {}
        for variant in variants:
            by_kernel.setdefault(self._kernel_params(variant), {})[name_of(variant)] = variant
        basis = safe_sparse_dot(rows, self.rows_.T, dense_output=True)
        if self._is_radial:
            basis *= -2
            basis += row_norms(rows, squared=True)[:, None]
            basis += row_norms(self.rows_, squared=True)
            np.maximum(basis, 0, out=basis)
        kernel = basis if len(by_kernel) == 1 else np.empty_like(basis)
        for params, alike in by_kernel.items():
            if params:
                _fill_kernel(kernel, basis, self.estimator.kernel, *params)
            yield kernel, list(alike.values())

    def _kernel_params(self, variant: Variant) -> tuple[float, ...]:
        if self.estimator.kernel == "linear":
            return ()
        gamma, degree, coef0 = (variant.get(name, getattr(self.estimator, name)) for name in _KERNEL_PARAMS)
        return self.named_gammas_.get(gamma, gamma), degree, coef0

    @property
    def _is_radial(self) -> bool:
        return self.estimator.kernel == "rbf"

    def _checked(self, features: Features) -> Matrix:
        return check_array(
            features,
            accept_sparse="csr",
            dtype=np.float64,
            order="C",
            estimator=self.estimator,
            input_name="X",
        )

    def _centred(self, rows: Matrix) -> Matrix:
        return rows if self.centre_ is None else np.asarray(rows - self.centre_)


def _fill_kernel(
    kernel: np.ndarray, basis: np.ndarray, kind: str, gamma: float, degree: float, coef0: float
) -> None:
    """`basis` has squared distances for the radial kernel, and products for the others."""
    if kind == "rbf":
        np.exp(np.multiply(basis, -gamma, out=kernel), out=kernel)
        return
    np.multiply(basis, gamma, out=kernel)
    kernel += coef0
    if kind == "poly":
        kernel **= degree
    else:
        np.tanh(kernel, out=kernel)
