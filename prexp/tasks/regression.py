"""A number for each row."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from prexp.core.dataset import Dataset, Inputs
from prexp.core.prediction import Prediction
from prexp.learners.heads import Head
from prexp.metrics.generalisation import squared_decomposition
from prexp.metrics.measure import Measures
from prexp.metrics.residuals import residual_measures
from prexp.reports.displays import Chart, Display, Series
from prexp.tasks.base import Assessment, Columns, Judge, Task, input_names, number_grid, sample_of


class ValueAssessment(Assessment):
    families: ClassVar = {
        "errors": ("rmse", "mse", "mae", "r2"),
        "capacity": ("train_rmse",),
        "decomposition": ("squared_bias", "variance"),
    }

    @property
    def values(self) -> np.ndarray:
        return self.prediction.scores[:, 0]

    @cached_property
    def errors(self) -> Measures:
        return residual_measures(self.truth, self.prediction)

    @cached_property
    def capacity(self) -> Measures:
        if (training := self.prediction.training) is None:
            return {}
        return {"train_rmse": residual_measures(self.dataset.targets[training.rows], training)["rmse"]}

    @cached_property
    def decomposition(self) -> Measures:
        return squared_decomposition(self.prediction.rows, self.truth, self.values)

    def row_losses(self, metric: str) -> np.ndarray | None:
        power = {"rmse": 2, "mse": 2, "r2": 2, "mae": 1}.get(metric)
        return None if power is None else np.abs(self.values - self.truth) ** power

    def trivial(self) -> dict[str, float]:
        spread = float(self.truth.std())
        return {
            "rmse": spread,
            "mse": spread**2,
            "mae": float(np.abs(self.truth - np.median(self.truth)).mean()),
            "r2": 0.0,
        }

    def displays(self) -> dict[str, Display]:
        sample = sample_of(len(self.truth))
        truth, values = self.truth[sample], self.values[sample]
        ends, span = np.array([truth.min(), truth.max()]), np.array([values.min(), values.max()])
        fit = [Series("test rows", truth, values, "points"), Series("perfect", ends, ends, "guide")]
        residuals = [
            Series("test rows", values, truth - values, "points"),
            Series("", span, np.zeros(2), "guide"),
        ]
        charts: dict[str, Display] = {
            "fit.png": Chart("Predicted against true", "Truth", "Prediction", fit),
            "residuals.png": Chart("Residuals", "Prediction", "Truth − prediction", residuals),
        }
        if (probe := self.prediction.probe) and (grid := self.work.task.probe(self.dataset)):
            x = self.dataset.inputs.numbers[self.prediction.rows[sample], 0]
            reach = np.ptp(ends)  # a wild polynomial must not flatten the data
            curve = np.where(np.abs(probe.scores[:, 0] - ends.mean()) <= reach, probe.scores[:, 0], np.nan)
            series = [
                Series("rows", x, truth, "points"),
                Series("first split's fit", grid.numbers[:, 0], curve),
            ]
            charts["curve.png"] = Chart(
                "Fitted curve", input_names(self.dataset)[0], "Target", series, shows_rows=True
            )
        return charts


class Regression(Task):
    name = "regression"
    target_kind = "values"
    head = Head
    assessment = ValueAssessment
    presets: ClassVar = {
        "minimal": ("rmse",),
        "standard": ("rmse", "mae", "r2"),
        "full": ("mse",),
        "generalisation": ("train_rmse", "mse", "squared_bias", "variance"),
    }

    def probe(self, dataset: Dataset) -> Inputs | None:
        return number_grid(dataset, 1, 300)

    def answers(self, judge: Judge, prediction: Prediction, classes: Sequence[str]) -> Columns:
        return {"decision": prediction.scores[:, 0], "rejected": np.zeros(len(prediction.rows), bool)}
