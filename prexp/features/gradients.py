"""Images as histograms of oriented gradients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.core.digests import digest
from prexp.core.errors import UsageError, optional_library
from prexp.features.descriptors import Item, images_of


def check_hog(config: schema.Hog, inputs: Inputs) -> None:
    """Raises a UsageError if the inputs cannot be described so."""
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


@dataclass(frozen=True)
class HogDescriptor:
    """A `Descriptor` of images."""

    config: schema.Hog
    name = "HOG features"

    @cached_property
    def key(self) -> str:
        return digest("hog", self.config.model_dump(), version("scikit-image"), np.__version__)

    def items(self, inputs: Inputs) -> Sequence[Item]:
        check_hog(self.config, inputs)
        return images_of(inputs)

    def vectors(self, items: Sequence[Item]) -> list[np.ndarray]:
        return [self._histograms(np.asarray(pixels)) for pixels in items]

    def replaced(self, inputs: Inputs, vectors: np.ndarray) -> Inputs:
        return replace(inputs, numbers=vectors, image_shape=None)

    def _histograms(self, pixels: np.ndarray) -> np.ndarray:
        from skimage.feature import hog

        cells = self.config.cells
        cell = (pixels.shape[0] // cells, pixels.shape[1] // cells)
        channels = -1 if pixels.ndim == 3 else None
        return hog(pixels, self.config.orientations, cell, (min(2, cells),) * 2, channel_axis=channels)
