"""OpenML, through scikit-learn, which keeps what it downloads."""

import warnings
from dataclasses import replace

import numpy as np

from prexp.core import schema
from prexp.core.errors import UsageError, reason
from prexp.datasets.sheet import Sheet


def read_openml(config: schema.OpenMLData) -> Sheet:
    from sklearn import datasets

    from prexp.datasets.readers.arrow import frame_sheet

    which: dict[str, object] = (
        {"data_id": config.id} if config.id else {"name": config.name, "version": config.version}
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            fetched = datasets.fetch_openml(**which, as_frame="auto", n_retries=1)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"OpenML did not give '{config.name or config.id}' ({reason(error)}). Check the network, and "
            "dataset.name and dataset.version, or dataset.id."
        ) from error
    name = fetched.details["name"]
    targets = list(fetched.target_names)
    if fetched.frame is None:  # sparse
        columns = list(np.reshape(fetched.target, (-1, len(targets))).T) if targets else []
        return Sheet.of_matrix(
            name, fetched.data, list(fetched.feature_names), dict(zip(targets, columns, strict=True))
        )
    sheet = frame_sheet(fetched.frame, name)
    return replace(sheet, targets=tuple(map(list(fetched.frame.columns).index, targets)))
