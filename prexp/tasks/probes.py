"""A grid of inputs, on which a model's answers can be pictured."""

import numpy as np

from prexp.core.dataset import Dataset, Inputs


def number_grid(dataset: Dataset, columns: int, points: int) -> Inputs | None:
    """An even grid over the inputs, if they are just that many columns of numbers."""
    inputs = dataset.inputs
    if inputs.kind != "table" or inputs.frame is not None or not isinstance(inputs.numbers, np.ndarray):
        return None
    if [column.role for column in dataset.columns if column.is_input] != ["number"] * columns:
        return None
    low, high = np.fmin.reduce(inputs.numbers), np.fmax.reduce(inputs.numbers)
    if not (high > low).all():
        return None
    margin = (high - low) * 0.03 if columns > 1 else 0
    axes = np.meshgrid(*np.linspace(low - margin, high + margin, points).T)
    return Inputs.of(points**columns, np.column_stack([axis.ravel() for axis in axes]))
