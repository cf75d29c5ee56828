"""A reading job's model, for use on new lines."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pyarrow as pa

from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.core.schema.line_keys import Cutting
from prexp.tasks.final_model import FinalModel
from prexp.tasks.reading import Reading, read_lines

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass
class FinalReader(FinalModel):
    """It cuts new lines as the training lines were cut, and gives a row for each line."""

    cutting: dict[str, object] = field(default_factory=dict)

    def answers(self, inputs: Inputs) -> pa.Table:
        assert self.rule
        lines = read_lines(self.scored(inputs), inputs, self.rule, self.classes)
        return pa.table(Reading.answers(lines, self.rule, self.classes))

    def inputs_of(self, frame: "DataFrame") -> Inputs:
        from prexp.datasets.lines.images import sent_images
        from prexp.datasets.lines.loading import line_inputs

        if "image" not in getattr(frame, "columns", ()) or not len(frame):
            raise UsageError(
                "Give a DataFrame whose column 'image' has each line's file, as bytes or base64."
            )
        return line_inputs(sent_images(list(frame["image"])), Cutting.model_validate(self.cutting))

    def example(self, inputs: Inputs) -> "DataFrame":
        import pandas as pd

        return pd.DataFrame({"image": [b"P5 1 1 255 \0"]})  # one blank pixel
