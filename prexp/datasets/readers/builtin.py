"""The data sets that scikit-learn ships."""

import numpy as np

from prexp.core import schema
from prexp.datasets.sheet import Sheet


def sheet(config: schema.BuiltinData) -> Sheet:
    """The set that the config names."""
    from sklearn import datasets

    shipped = getattr(datasets, f"load_{config.name}")()
    if config.name == "diabetes":
        target = {"progression": shipped.target}
    else:
        target = {"class": np.asarray(shipped.target_names)[shipped.target]}
    image_shape = shipped.images.shape[1:] if "images" in shipped else None
    names = [str(name) for name in shipped.feature_names]
    return Sheet.of_matrix(config.name, shipped.data, names, target, image_shape=image_shape)
