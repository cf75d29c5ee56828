"""From a job's predictions to its record and files."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import yaml

from prexp.core.failure import Failure
from prexp.core.prediction import Prediction
from prexp.core.record import JobRecord
from prexp.fitting.selection import Selection
from prexp.reports.displays import Chart
from prexp.reports.files import named, rendered
from prexp.reports.own_plots import own_plot
from prexp.reports.plots import Displays, displays_of
from prexp.reports.search_displays import search_displays, search_notes
from prexp.reports.validation import selection_displays
from prexp.runner import reaching
from prexp.runner.breakdowns import breakdowns, named_splits
from prexp.runner.importance import importance_displays
from prexp.runner.jobs import Job
from prexp.runner.measuring import add_measures, predictions_table
from prexp.runner.refusals import refusal_alerts, refusal_notes
from prexp.runner.staking import purchase_notes
from prexp.store.outputs import TRACEBACK, Content
from prexp.store.predictions import prediction_files

_CALIBRATION_NOTES = {
    "fitted": "{}: its posteriors were calibrated on inner folds.",
    "needless": "{}: its posteriors were checked on inner folds, and needed no calibration.",
    "impossible": "{}: its posteriors could not be calibrated, for want of training rows to split again.",
}


class Outcome(NamedTuple):
    record: JobRecord
    files: Mapping[str, Content]


def failed(record: JobRecord, failure: Failure | str) -> Outcome:
    if isinstance(failure, str):
        failure = Failure(failure)
    files = _config_file(record)
    if failure.traceback:
        files[TRACEBACK] = failure.traceback.encode(errors="backslashreplace")
    return Outcome(record.model_copy(update={"status": "FAILED", "error": failure.message}), files)


def finished(job: Job, stub: JobRecord, predictions: Sequence[Prediction]) -> Outcome:
    assessment, *supervised = map(job.assess, predictions)
    displays, recipe, record = displays_of(job.task, assessment), job.recipes[0], stub.model_copy()
    if isinstance(recipe, Selection):
        displays |= (search_displays if recipe.tuning else selection_displays)(recipe, assessment.prediction)
        record.notes = [*record.notes, *search_notes(assessment.prediction)]
        record.chosen = recipe.choices(assessment.prediction)
    splits = named_splits(job, assessment)
    displays |= breakdowns(job, assessment, splits) | importance_displays(job, assessment)
    add_measures(record, job, assessment, supervised)
    record.notes = [*record.notes, *calibration_notes(job, assessment.prediction.facts)]
    if job.rule and job.rule.needs_fit:
        displays["thresholds.csv"] = reaching.thresholds_table(job, assessment)
        record.notes.append(reaching.asked_for(job))
        record.alerts = [*stub.alerts, *reaching.alerts(job, record, assessment, splits)]
    record.notes += refusal_notes(assessment) + purchase_notes(assessment)
    record.alerts = [*record.alerts, *refusal_alerts(job, assessment)]
    record.curves = _outlines(displays)
    record.local_files = [name for name, display in displays.items() if getattr(display, "shows_rows", False)]
    table = predictions_table(job, assessment)
    files = {name: rendered(display, job.task.memo) for name, display in displays.items()}
    for name, plot in job.plots.items():
        files |= _own_plot_file(name, plot, table, record)
    files |= {name: named(content, record.name) for name, content in files.items() if name.endswith(".png")}
    return Outcome(record, files | _config_file(record) | prediction_files(table))


def calibration_notes(job: Job, facts: Sequence[dict[str, object]]) -> list[str]:
    """For each learner that was calibrated in some split, or else checked."""
    outcomes: dict[str, set[object]] = {}
    for of_split in facts:
        choice = of_split.get("choice", 0)
        assert isinstance(choice, int)
        outcomes.setdefault(job.recipes[0].candidates[choice].adapter.name, set()).add(
            of_split.get("calibration")
        )
    notes = []
    for name, seen in outcomes.items():
        if "fitted" in seen:
            seen.discard("needless")
        notes += [note.format(name) for outcome, note in _CALIBRATION_NOTES.items() if outcome in seen]
    return notes if job.config.calibration.method == "auto" else []


def _own_plot_file(
    name: str, plot: Callable[..., object], table: pa.Table, record: JobRecord
) -> dict[str, bytes]:
    """A plot that fails is reported, and does not cost the job its results."""
    try:
        return {f"{name}.png": own_plot(plot, table.to_pandas())}
    except Exception as error:
        failure = Failure.of(error)
        record.alerts = [*record.alerts, f"The plot '{name}' failed: {failure.message}"]
        return {TRACEBACK: failure.traceback.encode(errors="backslashreplace")}


def _outlines(displays: Displays) -> dict[str, tuple[list[float], list[float]]]:
    """The curves that a sweep overlays, with few points and digits."""
    outlines = {}
    for name in ("roc", "pr"):
        if isinstance(chart := displays.get(f"{name}.png"), Chart):
            curve = chart.series[0].thinned(200, corners=True)
            outlines[name] = (curve.x.round(4).tolist(), curve.y.round(4).tolist())
    for name in ("cost_curve", "decision_curve"):
        if isinstance(chart := displays.get(f"{name}.png"), Chart):
            curve = chart.series[0]
            # A net benefit that is too low to be drawn is kept as -1.
            outlines[name] = (_four_digits(curve.x), _four_digits(np.nan_to_num(curve.y, nan=-1)))
    return outlines


def _four_digits(values: np.ndarray) -> list[float]:
    return [float(f"{value:.4g}") for value in values]


def _config_file(record: JobRecord) -> dict[str, bytes]:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    text = yaml.dump(
        record.config, Dumper=dumper, allow_unicode=True, sort_keys=False, default_flow_style=None
    )
    return {"config.yaml": text.encode()}
