"""A job's model for use on new rows."""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from prexp import datasets
from prexp.context import Context, Layout
from prexp.core.dataset import Column, Inputs
from prexp.core.errors import UsageError, listing
from prexp.core.prediction import Prediction
from prexp.core.randomness import borrowed_generators
from prexp.datasets.columns.encoding import with_role
from prexp.datasets.columns.positions import axes_of, check_places
from prexp.decisions import AnyRule
from prexp.fitting.model import Model
from prexp.fitting.subset import Subset
from prexp.fitting.task import Task

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass
class FinalModel:
    """Preprocessing, learner, calibration, context, costs and the reject rule, as one."""

    model: Model
    task_type: type[Task]
    rule: AnyRule | None
    classes: tuple[str, ...]
    columns: tuple[Column, ...]
    image_shape: tuple[int, ...] | None
    profile: datasets.Profile  # of the training rows
    about: list[str]  # what it was fitted on, and what was chosen
    pools_groups: bool = False  # metric.unit=group
    context: Context | None = None  # fitted

    def scored(self, inputs: Inputs) -> Prediction:
        prediction = self.model.predict(Subset.of(inputs))
        if not self.context:
            return prediction
        groups = with_role(self.columns, "group")
        if inputs.positions is None or (inputs.groups is None and groups):
            names = listing(f"'{column.name}'" for column in [*groups, *axes_of(self.columns)])
            raise UsageError(
                f"This model decides each row in its context, so the new data needs these columns: {names}. "
                "Add what is missing."
            )
        layout = Layout.of(inputs)
        check_places(layout.positions, layout.groups, "the new data")
        scores = self.context.posteriors(prediction.scores, self.model.baseline, layout)
        return replace(prediction, scores=scores, own_decisions=None)

    def answers(self, inputs: Inputs) -> pa.Table:
        """A row for each row. Where groups are pooled, each row has the answer for its group."""
        prediction = self.scored(inputs)
        if self.pools_groups:
            if inputs.groups is None:
                raise UsageError(
                    "This model makes one decision for each group, and the new data lacks the column that "
                    "names the groups. Add it."
                )
            prediction = prediction.by_groups(inputs.groups)
        prediction = replace(prediction, amounts=inputs.amounts)
        return pa.table(self.task_type.answers(prediction, self.rule, self.classes))

    def inputs_of(self, frame: "DataFrame") -> Inputs:
        return datasets.inputs_from_frame(frame, self.columns, self.image_shape)

    def example(self, inputs: Inputs) -> "DataFrame":
        """Two rows, with all the columns that `predict` needs. `inputs` are those of the training data."""
        rows = np.arange(2)
        groups = rows if self.pools_groups or self.context else None
        frame = datasets.frame_from_inputs(replace(inputs.take(rows), groups=groups), self.columns)
        return frame.assign(**{column.name: rows for column in axes_of(self.columns) if self.context})

    def predict(self, frame: "DataFrame") -> "DataFrame":
        """Columns are matched by name. It warns of data that is plainly unlike the training data."""
        inputs = self.inputs_of(frame)
        for alert in self.profile.alerts(inputs):
            warnings.warn(alert, stacklevel=2)
        # It may run in anybody's program, whose random numbers must go on as they would have.
        with borrowed_generators(self.model.seed):
            return self.answers(inputs).to_pandas()
