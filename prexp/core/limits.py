"""Sizes past which input is refused before it can exhaust the machine. docs/data.md lists them."""

from prexp.core.errors import UsageError

CLASSES = 1_000
COLUMNS = 2_000_000
JOBS = 10_000
SPLITS = 100_000
SHUFFLED_COLUMNS = 1000
DENSE_BYTES = 8 << 30
UNPACKED_BYTES = 4 << 30
GRAPH_EDIT_NODES = 10


def check_dense(rows: int, columns: int, what: str, cure: str) -> None:
    if rows * columns * 8 > DENSE_BYTES:
        raise UsageError(
            f"{what} would take {rows * columns * 8 / 2**30:,.1f} GiB ({rows:,} × {columns:,} numbers), "
            f"past the limit of {DENSE_BYTES / 2**30:g} GiB. {cure}"
        )
