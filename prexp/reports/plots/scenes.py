"""For rows on a grid: a map of the truth beside one of the decisions."""

import numpy as np

from prexp.core.dataset import GAP, Dataset
from prexp.core.prediction import REJECT
from prexp.fitting.task import Task
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.metric import CLASSIFICATION
from prexp.reports import maps
from prexp.reports.plots import Displays, Plot

_MOST_SCENES = 3


def _maps(task: Task, assessment: ClassAssessment) -> Displays:
    dataset, prediction = task.dataset, assessment.prediction
    positions = dataset.inputs.positions
    if positions is None or positions.shape[1] != 2 or prediction.rows_pooled is not None:
        return {}
    # A row that several splits test is shown as the first decided it.
    rows, firsts = np.unique(prediction.rows, return_index=True)
    decided, scenes = assessment.final[firsts], task.layout.groups
    is_wrong, is_rejected = decided != dataset.targets[rows], decided == REJECT
    codes = np.full((3, len(dataset)), maps.UNTESTED)
    codes[0] = dataset.targets
    codes[:, dataset.targets == GAP] = maps.EMPTY
    codes[1:, rows] = decided, np.where(is_wrong, maps.WRONG, maps.RIGHT)
    codes[1:, rows[is_rejected]] = maps.REJECTED

    tested, places = np.unique(scenes[rows], return_inverse=True)
    worst = tested[np.argsort(-np.bincount(places, is_wrong), kind="stable")[:_MOST_SCENES]]
    title = "Truth beside decisions"
    if len(worst) < len(tested):
        title += f", in the {len(worst)} of {len(tested):,} images with most errors"
    drawn = {}
    for members in (np.flatnonzero(scenes == scene) for scene in worst):
        drawn[_name(dataset, members[0])] = _on_grid(codes[:, members], positions[members])
    return {"map.png": maps.Maps(title, dataset.classes, drawn)}


def _name(dataset: Dataset, row: int) -> str:
    """Of the row's image, if there are several."""
    if dataset.groups is None:
        return ""
    code = dataset.groups[row]
    return dataset.group_names[code] if dataset.group_names else f"image {code}"


def _on_grid(codes: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Where the cells are more than the picture's pixels, one cell stands for those around it."""
    offsets = positions - positions.min(axis=0)
    down, across = (offsets // np.ceil((offsets.max() + 1) / maps.SIDE_PIXELS)).astype(int).T
    grid = np.full((len(codes), down.max() + 1, across.max() + 1), maps.EMPTY, np.int16)
    grid[:, down, across] = codes
    return grid


PLOTS = [Plot(_maps, (CLASSIFICATION,))]
