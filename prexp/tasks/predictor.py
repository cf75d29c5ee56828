"""A job's whole model, fitted on all the data, for use on new rows."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from prexp import datasets
from prexp.core.dataset import Inputs
from prexp.core.digests import derived_seed
from prexp.core.split import Split
from prexp.fitting.evaluate import fit_models
from prexp.fitting.work import Query
from prexp.runner.jobs import Job


class Predictor:
    """Preprocessing, learner, calibration, costs and the reject rule, as one."""

    def __init__(self, job: Job) -> None:
        dataset, (population, spare) = job.work.dataset, job.work.everything()
        whole = Split(derived_seed(job.seed, 0), population.rows[:0], population.rows, unlabelled=spare)
        (self.model,) = fit_models(job.work, whole, job.recipes[:1])
        self.task, self.judge = job.work.task, replace(job.judge, custom={}, vc_dimension=None)
        self.classes, self.columns, self.image_shape = (
            dataset.classes,
            dataset.columns,
            dataset.inputs.image_shape,
        )

    def answers(self, inputs: Inputs) -> pa.Table:
        return pa.table(self.task.answers(self.judge, self.model.predict(Query.of(inputs)), self.classes))

    def predict(self, frame: Any) -> Any:
        """From a DataFrame to a DataFrame, with columns matched by name."""
        return self.answers(datasets.inputs_from_frame(frame, self.columns, self.image_shape)).to_pandas()
