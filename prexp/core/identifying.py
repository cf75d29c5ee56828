"""The columns that tell a user which rows a table of predictions is about."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

    from prexp.core.dataset import Levels

SCORE_PREFIXES = ("posterior_", "score_")
# Readers of predictions.parquet look for these, so no user's column gets one, even where it is free.
RESERVED = (
    "row",
    "split",
    "truth",
    "decision",
    "rejected",
    "loss",
    "group",
    "time",
    "weight",
    "cost",
    "baseline_cost",
    "worst_cost",
    "spending",
)


def as_text(column: "Levels") -> "pa.Array":
    """The name of each row."""
    import pyarrow as pa

    return pa.array(column.names, pa.string()).take(column.codes)


def beside_own(columns: "Mapping[str, pa.Array]", taken: Collection[str]) -> "dict[str, pa.Array]":
    """The user's columns, with `data_` before each name that is taken or that looks like a score's."""
    renamed: dict[str, pa.Array] = {}
    for given, column in columns.items():
        name = given
        while name in taken or name.startswith(SCORE_PREFIXES) or (name != given and name in columns):
            name = f"data_{name}"
        renamed[name] = column
    return renamed
