"""Images as histograms of oriented gradients."""

from dataclasses import replace

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError, optional_library


def check_hog(config: schema.Hog, inputs: Inputs) -> tuple[int, ...]:
    """The shape of the images. Raises a UsageError if they cannot be described so."""
    if inputs.image_shape is None:
        raise UsageError(
            "preprocess=hog takes images: dataset=digits, or a folder with a folder for each class."
        )
    if config.cells > min(inputs.image_shape[:2]):
        raise UsageError(
            f"preprocess.hog.cells={config.cells} is more than the images' "
            f"{min(inputs.image_shape[:2])} pixels "
            "a side. Lower it."
        )
    optional_library("skimage.feature")
    return inputs.image_shape


def with_hog(config: schema.Hog, inputs: Inputs) -> Inputs:
    """Each image is described by itself, so this may be done once for all splits."""
    shape = check_hog(config, inputs)
    from skimage.feature import hog

    cell = (shape[0] // config.cells, shape[1] // config.cells)
    block = (min(2, config.cells), min(2, config.cells))
    channels = -1 if len(shape) == 3 else None
    described = [
        hog(pixels.reshape(shape), config.orientations, cell, block, channel_axis=channels)
        for pixels in inputs.numbers
    ]
    return replace(inputs, numbers=np.array(described), image_shape=None)
