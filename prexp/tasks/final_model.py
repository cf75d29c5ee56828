"""A job's model for use on new rows."""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pyarrow as pa

from prexp import datasets
from prexp.core.dataset import Column, Inputs
from prexp.core.errors import UsageError
from prexp.core.randomness import borrowed_generators
from prexp.decisions import AnyRule
from prexp.fitting.model import Model
from prexp.fitting.subset import Subset
from prexp.fitting.task import Task

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass
class FinalModel:
    """Preprocessing, learner, calibration, costs and the reject rule, as one."""

    model: Model
    task_type: type[Task]
    rule: AnyRule | None
    classes: tuple[str, ...]
    columns: tuple[Column, ...]
    image_shape: tuple[int, ...] | None
    profile: datasets.Profile  # of the training rows
    about: list[str]  # what it was fitted on, and what was chosen
    pools_groups: bool = False  # metric.unit=group

    def answers(self, inputs: Inputs) -> pa.Table:
        """A row for each row. Where groups are pooled, each row has the answer for its group."""
        prediction = self.model.predict(Subset.of(inputs))
        if self.pools_groups:
            if inputs.groups is None:
                raise UsageError(
                    "This model makes one decision for each group, and the new data lacks the column that "
                    "names the groups. Add it."
                )
            prediction = prediction.by_groups(inputs.groups)
        prediction = replace(prediction, amounts=inputs.amounts)
        return pa.table(self.task_type.answers(prediction, self.rule, self.classes))

    def predict(self, frame: "DataFrame") -> "DataFrame":
        """Columns are matched by name. It warns of data that is plainly unlike the training data."""
        inputs = datasets.inputs_from_frame(frame, self.columns, self.image_shape)
        for alert in self.profile.alerts(inputs):
            warnings.warn(alert, stacklevel=2)
        # It may run in anybody's program, whose random numbers must go on as they would have.
        with borrowed_generators(self.model.seed):
            return self.answers(inputs).to_pandas()
