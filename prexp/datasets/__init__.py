"""Reads data of every source into a Dataset: a reader gives a sheet, whose columns then get their roles."""

from prexp.datasets.columns.checks import split_alerts
from prexp.datasets.columns.frames import frame_from_inputs, inputs_from_frame
from prexp.datasets.columns.profile import Profile
from prexp.datasets.columns.side_columns import Wanted
from prexp.datasets.description import Description, describe, roles_in_brief
from prexp.datasets.loading import has_several_targets, load, read_inputs, read_new_rows
from prexp.datasets.naming import columns_named
from prexp.datasets.readers.given import store_data

__all__ = [
    "Description",
    "Profile",
    "Wanted",
    "columns_named",
    "describe",
    "frame_from_inputs",
    "has_several_targets",
    "inputs_from_frame",
    "load",
    "read_inputs",
    "read_new_rows",
    "roles_in_brief",
    "split_alerts",
    "store_data",
]
