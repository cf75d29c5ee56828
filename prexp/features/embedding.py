"""Texts or images as the vectors of a pretrained model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from prexp.core import networks
from prexp.core.dataset import Inputs
from prexp.core.digests import digest
from prexp.core.errors import UsageError
from prexp.core.matrices import is_sparse
from prexp.core.schema.encoding_keys import Embed
from prexp.features import model_files
from prexp.features.descriptors import Item, images_of

# They decide the vectors, and an exported model needs them.
LIBRARIES = ("torch", "transformers", "tokenizers", "pillow")
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
IMAGE_MODEL = "facebook/dinov2-small"
_USUAL_WHITES = (1, 16, 255, 65535)


def settled(config: Embed, inputs: Inputs) -> Embed:
    """With all that was left open, and a revision that cannot move. Refuses what cannot be embedded."""
    if not inputs.image_shape and not inputs.texts.shape[1]:
        raise UsageError(
            "preprocess=embed takes texts or images, and this data has neither. "
            "Name a column of text with dataset.text, or a folder with a folder of images for each class."
        )
    if config.white and not inputs.image_shape:
        raise UsageError("preprocess.white is for images, and this data has texts. Remove it.")
    networks.require("torch", "transformers")
    white = _white(config.white, np.asarray(inputs.numbers)) if inputs.image_shape else None
    model = config.model or (IMAGE_MODEL if inputs.image_shape else TEXT_MODEL)
    revision = model_files.fixed_revision(model, config.revision)
    files = model_files.ModelFiles.of(model, revision)
    files.check("images" if inputs.image_shape else "texts")
    return Embed(model=files.name, revision=revision, white=white)


def _white(given: float | None, pixels: np.ndarray) -> float:
    """The unit of the pixels, which is a matter of how they were stored."""
    least, most = pixels.min(), pixels.max()
    white = given or next((usual for usual in _USUAL_WHITES if most <= usual), _USUAL_WHITES[-1])
    if np.isnan(least):
        raise UsageError("preprocess=embed takes whole images, and some pixels are gaps. Fill them in.")
    if least < 0 or most > white:
        raise UsageError(
            f"preprocess=embed takes pixels from 0 to preprocess.white={white:g}, and these are from "
            f"{least:g} to {most:g}. Give the images unscaled, or raise preprocess.white."
        )
    return white


@dataclass(frozen=True)
class Embedding:
    """A `Descriptor` of the images, or of each column of text. Its config is `settled`."""

    config: Embed
    name = "embeddings"

    @cached_property
    def key(self) -> str:
        """The revision stands for the model's content, wherever that is kept."""
        assert self.config.revision
        return digest("embed", self.config.revision, self.config.white, networks.versions_of(LIBRARIES))

    def items(self, inputs: Inputs) -> Sequence[Item]:
        return images_of(inputs) if self.config.white else list(inputs.texts.ravel())

    def vectors(self, items: Sequence[Item]) -> list[np.ndarray]:
        networks.require("torch", "transformers")
        from prexp.features.pretrained import embedded

        return embedded(self.config, items)

    def replaced(self, inputs: Inputs, vectors: np.ndarray) -> Inputs:
        if self.config.white:
            return replace(inputs, numbers=vectors, image_shape=None)
        parts = [inputs.numbers, vectors.reshape(len(inputs), -1)]
        numbers = sparse.hstack(parts, "csr") if is_sparse(inputs.numbers) else np.hstack(parts)
        return replace(inputs, numbers=numbers, texts=inputs.texts[:, :0])
