"""Classifiers that estimate a density for each class, and apply Bayes' rule to it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions

from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError, optional_library
from prexp.core.magnitudes import column_units, common_units
from prexp.core.matrices import Matrix, blocks, row_fingerprints
from prexp.distances.structural import Members
from prexp.distances.vectors import principal_axes
from prexp.learners.discrete import USUAL_FLOOR, least_variances
from prexp.learners.estimator import COUNT, NOT_NEGATIVE, POSITIVE, PosteriorClassifier, Variant

if TYPE_CHECKING:
    from hmmlearn.hmm import GaussianHMM

_COVARIANCES = StrOptions({"full", "diag", "tied", "spherical"})


class Parzen(PosteriorClassifier):
    """A Gaussian window whose standard deviation is `bandwidth`; by default Scott's rule sets it.

    With `scott_columns="numbers"`, the rule takes its spread from the columns that are not two-valued, and
    counts the others as a part of a dimension each. `"all"` treats them alike.
    """

    shared_params = ("bandwidth",)
    simpler_when_larger = ("bandwidth",)
    _parameter_constraints: ClassVar = {
        "bandwidth": [POSITIVE, None],
        "scott_columns": [StrOptions({"numbers", "all"})],
    }

    def __init__(self, bandwidth: float | None = None, scott_columns: str = "numbers") -> None:
        self.bandwidth = bandwidth
        self.scott_columns = scott_columns

    def _units(self, X: Matrix) -> np.ndarray:
        return common_units(X)

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        self.centre_ = X.mean(axis=0)
        self.windows_ = [rows - self.centre_ for rows in self._by_class(X, codes)]
        self.scott_bandwidth_ = self._scott_bandwidth(X)

    def _scott_bandwidth(self, X: np.ndarray) -> float:
        variances = X.var(axis=0)
        least, most = X.min(axis=0), X.max(axis=0)
        many_valued = ((least < X) & (most > X)).any(axis=0)
        indicators = ~many_valued & (least < most)
        if self.scott_columns == "all" or not many_valued.any():
            indicators[:] = False
        # An indicator that is on in half of the rows is one dimension, and a rare one is next to none.
        shares = 4 * variances[indicators] / (most - least)[indicators] ** 2
        dimensions = np.count_nonzero(~indicators) + shares.sum()
        spread = np.sqrt(variances[~indicators].mean()) or 1.0
        return spread * len(X) ** (-1 / (dimensions + 4))

    def _scores_each(self, X: np.ndarray, variants: Sequence[Variant]) -> list[np.ndarray]:
        precisions = [self._precision(variant["bandwidth"]) for variant in variants]
        densities = np.empty((len(variants), len(X), len(self.windows_)))
        X = X - self.centre_
        for code, windows in enumerate(self.windows_):
            halved_norms = np.einsum("ij,ij->i", windows, windows) / 2
            for block in blocks(len(X), len(windows), 1 << 18):
                # The query's own norm is the same for every class, and cancels.
                nearness = X[block] @ windows.T - halved_norms
                top = nearness.max(axis=1)
                nearness -= top[:, None]
                for density, precision in zip(densities, precisions, strict=True):
                    # exp is many times slower where it underflows.
                    kernels = np.exp(np.maximum(nearness * precision, -700))
                    density[block, code] = top * precision + np.log(kernels.mean(axis=1))
        return [self._posteriors(density) for density in densities]

    def _precision(self, bandwidth: float | None) -> float:
        if bandwidth is None:
            return self.scott_bandwidth_**-2.0
        width = bandwidth / self.units_[0]
        if not 1e-100 < width < 1e100:
            raise UsageError(
                f"bandwidth={bandwidth:g} is out of all proportion to the inputs. "
                "Leave it unset, or scale them with preprocess.scale=standard."
            )
        return width**-2.0


class GMM(PosteriorClassifier):
    """A Gaussian mixture for each class, fitted by EM.

    `regularisation` is added to each variance, as a share of the column's variance over all classes.
    A column of few values gets at least `variance_floor` steps².
    """

    simpler_when_larger = ("regularisation", "variance_floor")
    _parameter_constraints: ClassVar = {
        "components": [COUNT],
        "covariance": [_COVARIANCES],
        "regularisation": [POSITIVE],
        "variance_floor": [NOT_NEGATIVE],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        components: int = 2,
        covariance: str = "full",
        regularisation: float = 0.01,
        random_state: int | None = None,
        variance_floor: float = USUAL_FLOOR,
    ) -> None:
        self.components = components
        self.covariance = covariance
        self.regularisation = regularisation
        self.random_state = random_state
        self.variance_floor = variance_floor

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        from sklearn.mixture import GaussianMixture

        # The library adds one number to every variance, so a column's floor is set through its scale.
        least_spread = np.sqrt(least_variances(X, self.variance_floor) / self.regularisation)
        self.centre_ = X.mean(axis=0)
        self.spread_ = np.where(np.ptp(X, axis=0) > 0, np.maximum(X.std(axis=0), least_spread), np.inf)
        # With more columns than rows, a rotation to the space that they span keeps the covariances small.
        wide = X.shape[1] > len(X) and self.covariance in ("full", "tied") and np.isfinite(self.spread_).any()
        self.axes_ = principal_axes(X - self.centre_, least_spread)[0] if wide else None
        self.mixtures_ = [
            GaussianMixture(
                min(self.components, len(np.unique(row_fingerprints(rows)))),
                covariance_type=self.covariance,
                reg_covar=self.regularisation,
                random_state=self.random_state,
            ).fit(rows if len(rows) > 1 else rows[[0, 0]])
            for rows in self._by_class(self._standardised(X), codes)
        ]

    def _standardised(self, X: np.ndarray) -> np.ndarray:
        return (X - self.centre_) / self.spread_ if self.axes_ is None else (X - self.centre_) @ self.axes_

    def _scores(self, X: np.ndarray) -> np.ndarray:
        X = self._standardised(X)
        return self._posteriors(np.column_stack([mixture.score_samples(X) for mixture in self.mixtures_]))


class HMM(PosteriorClassifier):
    """A hidden Markov model with Gaussian emissions for each class. A row is an array of time × channels."""

    _parameter_constraints: ClassVar = {
        "states": [COUNT],
        "covariance": [_COVARIANCES],
        "iterations": [COUNT],
        "random_state": ["random_state"],
    }

    def __init__(
        self, states: int = 5, covariance: str = "diag", iterations: int = 20, random_state: int | None = None
    ) -> None:
        self.states = states
        self.covariance = covariance
        self.iterations = iterations
        self.random_state = random_state

    @property
    def takes(self) -> str:
        return "sequence"

    def check_inputs(self, inputs: Inputs) -> None:
        optional_library("hmmlearn")

    def _fit(self, X: Members, codes: np.ndarray) -> None:
        frames = np.concatenate(X.objects)
        units = column_units(frames)
        frames = frames / units
        # The library's floor on variances is absolute, so it is given standardised channels.
        self.centre_ = frames.mean(axis=0) * units
        self.spread_ = np.where(np.ptp(frames, axis=0) > 0, frames.std(axis=0), 1) * units
        self.chains_ = [self._chain(members) for members in self._by_class(X.objects, codes)]

    def _chain(self, sequences: np.ndarray) -> "GaussianHMM":
        if sum(map(len, sequences)) == 1:  # the library's first covariance needs two frames
            sequences = sequences[[0, 0]]
        frames = (np.concatenate(sequences) - self.centre_) / self.spread_
        chain = optional_library("hmmlearn.hmm").GaussianHMM(
            min(self.states, len(np.unique(row_fingerprints(frames)))),
            self.covariance,
            # Slight priors, so that a state that no frame uses keeps a mean and a way out.
            startprob_prior=1.01,
            transmat_prior=1.01,
            means_weight=1e-6,
            n_iter=self.iterations,
            random_state=self.random_state,
        )
        chain.fit(frames, [len(sequence) for sequence in sequences])
        chain.monitor_.history = list(chain.monitor_.history)  # skops cannot store a deque
        return chain

    def _scores(self, X: Members) -> np.ndarray:
        sequences = [(sequence - self.centre_) / self.spread_ for sequence in X.objects]
        return self._posteriors(np.array([[chain.score(one) for chain in self.chains_] for one in sequences]))
